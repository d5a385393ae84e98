// The keyboard. A page gives an element a key with `data-key`, and a place among its rows with `data-row`.

function moveAmongRows(by) {
  const rows = [...document.querySelectorAll("#page [data-row]")];
  rows[Math.max(0, Math.min(rows.length - 1, rows.indexOf(document.activeElement) + by))]?.focus();
}

export function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("input, textarea, select")) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  const own = [...document.querySelectorAll("#page [data-key]")].find((one) => one.dataset.key === event.key);
  if (own?.matches("input")) own.select();
  // A key that is held down must not decide twice.
  else if (own) event.repeat || own.click();
  else if (event.key === "j" || event.key === "k") moveAmongRows(event.key === "j" ? 1 : -1);
  else if (/^[0-9]$/.test(event.key)) document.querySelectorAll("nav [data-tab]")[(Number(event.key) + 9) % 10].click();
  else if (event.key === "/") location.hash = "#/sessions";
  else if (event.key === "?") document.getElementById("keys").showModal();
  else return;
  event.preventDefault();
}
