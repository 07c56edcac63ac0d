"""crucible.toml as validated, typed settings."""

from crucible.config.load import load_config
from crucible.config.settings import Config, EngineConfig, Profile

__all__ = ["Config", "EngineConfig", "Profile", "load_config"]
