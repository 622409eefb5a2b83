// This script sets up the side bar, the theme's switch, the formulas and the listings' buttons.
"use strict";

function setUpSideBar() {
  const [pages, menu] = [byId("pages"), byId("menu")];
  const here = [...pages.querySelectorAll("a")].find((a) => a.pathname === location.pathname);
  if (here) {
    here.setAttribute("aria-current", "page");
    pages.scrollTop = here.offsetTop - innerHeight / 2;
  }
  menu.onclick = () => {
    menu.setAttribute("aria-expanded", String(document.body.classList.toggle("menu-open")));
  };
}

function setUpThemeSwitch() {
  for (const theme of document.querySelectorAll("doxygen-awesome-dark-mode-toggle")) {
    theme.updateIcon();
    theme.onkeydown = (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      theme.click();
    };
  }
}

function renderFormulas() {
  for (const formula of document.querySelectorAll(".math")) {
    const displayMode = formula.classList.contains("block");
    katex.render(formula.textContent ?? "", formula, {displayMode, throwOnError: false});
  }
}

/** @param {Element} listing */
function addCopyButton(listing) {
  const button = element("button", {"class": "copy", "aria-live": "polite"}, "Copy");
  button.onclick = async () => {
    try {
      await navigator.clipboard.writeText(listing.textContent ?? "");
      button.textContent = "Copied";
    } catch {
      // A browser may refuse the clipboard, as it does to a page that is served without HTTPS.
      getSelection()?.selectAllChildren(listing);
      button.textContent = "Selected";
    }
    setTimeout(() => button.textContent = "Copy", 2000);
  };
  listing.before(button);
}

setUpSideBar();
setUpThemeSwitch();
renderFormulas();
document.querySelectorAll(".code > .listing").forEach(addCopyButton);
