"""How fast links leave a search engine's results, by the measures of chapter 4 of Nwala's thesis."""
