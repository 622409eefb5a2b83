"""The lessons' diagrams. Each function of a part's module draws one file of docs/figures."""
