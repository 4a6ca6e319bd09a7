// Paper has no folds: open them all for printing, and close them again afterwards.
addEventListener("beforeprint", () => {
  const folded = [...document.querySelectorAll("article details:not([open])")];
  folded.forEach((fold) => (fold.open = true));
  addEventListener("afterprint", () => folded.forEach((fold) => (fold.open = false)), { once: true });
});
