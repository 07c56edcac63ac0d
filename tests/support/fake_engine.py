"""A fast, deterministic UCI engine that misbehaves on request. Its first argument is a JSON file of traits.

skill      1 takes material and mates in one; 0 moves at random
salt       changes its choice among equal moves, and not its strength
salt_from  the ply at which the salt starts to count
quirk      a harmless oddity of output
nodes      its node count: a number, "random", "leaky" (it grows with each search) or "by_folder"
fault      what it does wrong at `fault_ply`, in one game out of `fault_one_in`
"""

import json
import os
import sys
import time
import zlib

import chess

# It is started thousands of times, so it does without pathlib and subprocess.
with open(sys.argv[1]) as traits:
    TRAITS = json.load(traits)
SIGKILL, SIGSEGV = 9, 11
VALUES = [0, 100, 300, 300, 500, 900, 0]
OPTIONS = [
    "Hash type spin default 1 min 1 max 1024",
    "Threads type spin default 1 min 1 max 8",
    "Skill type spin default 1 min 0 max 1",
    "Move Overhead type spin min 0 max 100",
    "Style type combo default Solid var Solid var Very Wild",
    "Ponder type check default false",
    "UCI_Chess960 type check default false",
]
settings = {}


def say(text):
    data = text.encode() + b"\n"
    if TRAITS.get("quirk") == "crlf":
        data = data.replace(b"\n", b"\r\n")
    for piece in [data[:-3], data[-3:]] if TRAITS.get("quirk") == "pieces" else [data]:
        sys.stdout.buffer.write(piece)
        sys.stdout.flush()
        if TRAITS.get("quirk") == "pieces":
            time.sleep(0.0002)


def material(board):
    mine, kinds = board.occupied_co[board.turn], (board.pawns, board.knights, board.bishops, board.rooks, board.queens)
    return sum(VALUES[n] * (2 * (kind & mine).bit_count() - kind.bit_count()) for n, kind in enumerate(kinds, 1))


def choose(board):
    salt = str(TRAITS.get("salt", 0) if board.ply() >= TRAITS.get("salt_from", 0) else 0)
    salt += "elsewhere" if TRAITS.get("differs_elsewhere") and "elsewhere" in sys.argv[1] else ""
    history = len(board.move_stack) if TRAITS.get("uses_history") else 0
    seed = zlib.crc32(f"{salt} {history} {board.occupied} {board.ply()}".encode())
    moves = list(board.legal_moves)
    moves = moves[seed % len(moves) :] + moves[: seed % len(moves)]
    if not int(settings.get("skill", TRAITS.get("skill", 1))):
        return moves[0]

    def gain(move):
        if board.occupied_co[not board.turn].bit_count() < 4 and board.gives_checkmate(move):
            return 10_000
        risk = VALUES[board.piece_type_at(move.from_square)] * board.is_attacked_by(not board.turn, move.to_square)
        return VALUES[board.piece_type_at(move.to_square) or 0] + VALUES[move.promotion or 0] - risk

    return max(moves, key=gain)


def misbehave(fault):
    """Return whether the move is still to be played."""
    print(f"about to {fault}", file=sys.stderr, flush=True)
    if fault == "crash":
        os._exit(3)
    if fault == "segfault":
        os.kill(os.getpid(), SIGSEGV)
    if fault == "kill" or (fault == "kill_once" and not os.path.exists(TRAITS["mark"])):
        open(TRAITS["mark"], "a").close()
        os.kill(os.getpid(), SIGKILL)
    if fault == "hang":
        time.sleep(600)
    while fault == "flood":
        sys.stdout.write("x" * 100_000)
    if fault == "late":
        time.sleep(0.6)
    if fault.startswith("bestmove"):
        say(fault)
    return not fault.startswith("bestmove")


def nodes():
    TRAITS["searches"] = TRAITS.get("searches", 0) + 1
    by_folder = 7 + ("elsewhere" in sys.argv[1])
    kinds = {"random": int.from_bytes(os.urandom(2)), "leaky": TRAITS["searches"], "by_folder": by_folder}
    return kinds.get(TRAITS.get("nodes"), TRAITS.get("nodes", 7))


def go(board, words):
    if TRAITS.get("ignores") in words:
        return
    is_due = "fault" in TRAITS and len(board.move_stack) // 2 == TRAITS.get("fault_ply", 2) // 2
    is_unlucky = is_due and zlib.crc32(board.root().fen().encode()) % TRAITS.get("fault_one_in", 1) == 0
    if is_unlucky and not misbehave(TRAITS["fault"]):
        return
    pace = "think_elsewhere" if "elsewhere" in sys.argv[1] else "think"
    if seconds := TRAITS.pop("warm_up", 0) + TRAITS.get(pace, 0):
        time.sleep(seconds)
    if (
        "stalls_elsewhere_on" in TRAITS
        and "elsewhere" in sys.argv[1]
        and TRAITS["stalls_elsewhere_on"] in board.root().fen()
    ):
        time.sleep(5)
    if "jitters_on" in TRAITS:
        TRAITS["salt"] = os.urandom(2).hex() if TRAITS["jitters_on"] in ["go", *words] else 0
    move, quirk = choose(board).uci(), TRAITS.get("quirk")
    if quirk == "bytes":
        sys.stdout.buffer.write(b"info string \xff\xfe caf\xe9\n")
    if quirk == "stderr":
        sys.stderr.write("noise " * 20_000)
    if quirk != "no_score":
        say(f"info depth 3 multipv 1 score cp {TRAITS.get('scale', 1) * material(board) + 1} nodes {nodes()} pv {move}")
    if quirk == "decoys":
        say("info depth 4 score cp 9000 lowerbound\ninfo depth 3 multipv 2 score cp -9000")
        say("info string score cp 900 and bestmove a1a1")
    if quirk == "chatter":
        say("info string " + "chat " * 30_000 + "\ninfo nodes 7" * 2000)
    move = move[:4] + move[4:].upper() if quirk == "upper" else move
    trailer = {"ponder": " ponder z9z9", "after": "\ninfo depth 9 score cp 9000\nbestmove a1a1"}.get(quirk, "")
    say(f"bestmove {move}{trailer}")


def main():
    if sys.argv[2:] == ["bench"]:
        return say(f"{TRAITS.get('bench', 1234)} nodes 5000 nps")
    if "needs_file" in TRAITS and not os.path.isfile(TRAITS["needs_file"]):
        sys.exit(f"cannot load {TRAITS['needs_file']}")
    if TRAITS.get("children"):
        for new_session in (False, True):
            os.posix_spawn("/bin/sh", ["sh", "-c", "sleep 600; :", sys.argv[1]], os.environ, setsid=new_session)
    board, known_start, known_moves = chess.Board(), None, ""
    for line in sys.stdin:
        if "transcript" in TRAITS:
            with open(TRAITS["transcript"], "a") as transcript:
                transcript.write(line)
        command, _, rest = line.strip().partition(" ")
        if command == "uci":
            options = OPTIONS[: TRAITS.get("options")]
            say("\n".join(["id name Fake", *(f"option name {option}" for option in options), "uciok"]))
        elif command == "isready":
            say("readyok")
        elif command == "ucinewgame":
            time.sleep(TRAITS.get("slow_start", 0))
        elif command == "setoption":
            name, _, value = rest.removeprefix("name ").partition(" value ")
            settings[name.lower()] = value
        elif command == "position":
            start, _, moves = rest.removeprefix("startpos").removeprefix("fen").partition("moves")
            if start != known_start or not moves.startswith(known_moves):
                board = chess.Board(
                    start.strip() or chess.STARTING_FEN, chess960=settings.get("uci_chess960") == "true"
                )
                known_moves = ""
            for move in moves[len(known_moves) :].split():
                board.push(chess.Move.from_uci(move))
            known_start, known_moves = start, moves
        elif command == "go":
            go(board, rest.split())
        elif command == "stop" and "ignores" in TRAITS:
            say(f"bestmove {choose(board)}")
        elif command == "quit":
            break
    return None


main()
