// The copy buttons. Where a browser denies the clipboard, the text is left selected.

async function copy(source) {
  try {
    await navigator.clipboard.writeText(source.textContent);
    return true;
  } catch {
    getSelection().selectAllChildren(source);
    return document.execCommand?.("copy");
  }
}

for (const block of document.querySelectorAll(".copyable")) {
  const button = block.querySelector("button");
  const status = block.querySelector("[role=status]");
  button.addEventListener("click", async () => {
    const copied = await copy(block.querySelector(".source"));
    status.textContent = copied ? "Copied." : "The text is selected. Press Ctrl+C or ⌘C to copy it.";
  });
  button.addEventListener("blur", () => (status.textContent = ""));
  block.querySelector(".controls").hidden = false;
}
