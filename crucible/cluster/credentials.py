"""Certificates for mutual TLS. A credentials file is PEM: a key, its certificate and the authority's."""

import os
import re
import ssl
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from filelock import FileLock

from crucible.config.load import read_text
from crucible.errors import InputError
from crucible.layout import DataDir

_LIFE = timedelta(days=3650)
_CLOCK_SKEW = timedelta(days=2)
_ADDRESS = re.compile(r"(?m)^Address: (tls://\S+)")
_HEADING = "A Crucible invite. Whoever holds this file can run code on every machine of the cluster.\n"


class Authority:
    """Made on first use."""

    def __init__(self, data_dir: DataDir) -> None:
        folder = data_dir.root / "cluster"
        self._own, self.daemon_file, self._lock = folder / "authority.pem", folder / "daemon.pem", folder / "lock"
        data_dir.create()
        folder.mkdir(exist_ok=True, mode=0o700)
        with FileLock(self._lock):
            if not (self._own.exists() and self.daemon_file.exists()):
                self._renew()

    def revoke_all(self) -> None:
        with FileLock(self._lock):
            self._renew()

    def write_invite(self, path: Path, address: str) -> None:
        _write_private(path, f"{_HEADING}Address: {address}\n".encode() + self._issue("invite"))

    def _renew(self) -> None:
        self.daemon_file.unlink(missing_ok=True)
        key = ec.generate_private_key(ec.SECP256R1())
        name = _name(f"authority {x509.random_serial_number():x}")
        _write_private(self._own, _pem(key, _certificate(name, key, name, key)))
        _write_private(self.daemon_file, self._issue("daemon"))

    def _issue(self, role: str) -> bytes:
        text, key = self._own.read_bytes(), ec.generate_private_key(ec.SECP256R1())
        signer, own = serialization.load_pem_private_key(text, None), x509.load_pem_x509_certificate(text)
        assert isinstance(signer, ec.EllipticCurvePrivateKey)
        return _pem(key, _certificate(_name(role), key, own.subject, signer), own)


def read_invite(path: Path) -> str:
    """The scheduler's address. Raises InputError."""
    found = _ADDRESS.search(read_text(path))
    try:
        context = ssl.create_default_context(cafile=path)
        context.load_cert_chain(path, password="")
    except ssl.SSLError:
        found = None
    if not found:
        raise InputError(f"{path} is not a whole invite. Copy it again, or make one with `crucible invite`.")
    return found[1]


def _name(role: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, f"Crucible {role}")])


def _certificate(
    subject: x509.Name, key: ec.EllipticCurvePrivateKey, issuer: x509.Name, signer: ec.EllipticCurvePrivateKey
) -> x509.Certificate:
    now = datetime.now(UTC)
    builder = x509.CertificateBuilder(issuer, subject, key.public_key(), x509.random_serial_number())
    builder = builder.not_valid_before(now - _CLOCK_SKEW).not_valid_after(now + _LIFE)
    return builder.add_extension(x509.BasicConstraints(key is signer, None), True).sign(signer, hashes.SHA256())


def _pem(key: ec.EllipticCurvePrivateKey, *chain: x509.Certificate) -> bytes:
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return secret + b"".join(certificate.public_bytes(pem) for certificate in chain)


def _write_private(path: Path, content: bytes) -> None:
    descriptor, pending = tempfile.mkstemp(dir=path.parent)
    with os.fdopen(descriptor, "wb") as file:
        file.write(content)
    Path(pending).replace(path)
