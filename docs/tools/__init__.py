"""Makes the tables, plots, listings, figures and the site. docs/site.md describes them."""
