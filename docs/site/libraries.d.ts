// These are the types of what the site's scripts use from KaTeX and doxygen-awesome.

declare const katex: {
  render(formula: string, target: Element,
         options: {displayMode: boolean, throwOnError: boolean}): void;
};

interface HTMLElementTagNameMap {
  "doxygen-awesome-dark-mode-toggle": HTMLElement&{updateIcon(): void};
}
