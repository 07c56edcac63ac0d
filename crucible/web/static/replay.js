// Steps through a game. The ply is in the address, so that a position can be linked to.
const STEPS = { ArrowLeft: -1, ArrowRight: 1, Home: -9999, End: 9999 };

export function watchReplay() {
  const board = document.getElementById("board");
  if (!board) return;
  const moves = [...document.querySelectorAll("[data-ply]")];
  let ply = 0;

  function show(wanted) {
    moves[ply - 1]?.removeAttribute("aria-current");
    ply = Math.max(0, Math.min(moves.length, wanted));
    const move = moves[ply - 1];
    move?.setAttribute("aria-current", "true");
    move?.parentNode.scrollTo({ top: move.offsetTop - 80 });
    board.src = board.src.replace(/ply=\d+/, `ply=${ply}`);
    board.alt = move ? `The position after ${move.textContent}` : "The starting position";
    document.getElementById("note").textContent = move ? `${move.textContent}  ${move.dataset.note}` : "Arrow keys step";
    history.replaceState(null, "", `#ply-${ply}`);
  }

  const followAddress = () => show(Number(location.hash.replace("#ply-", "")) || 0);
  addEventListener("hashchange", followAddress);
  document.addEventListener("click", ({ target }) => {
    const data = target.closest("button")?.dataset ?? {};
    if (data.ply || data.step) show(data.ply ? Number(data.ply) : ply + Number(data.step));
  });
  document.addEventListener("keydown", (event) => {
    if (!(event.key in STEPS) || event.altKey || event.metaKey) return;
    event.preventDefault();
    show(ply + STEPS[event.key]);
  });
  followAddress();
}
