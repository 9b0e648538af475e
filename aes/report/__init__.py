"""Tables, figures and the HTML page, built from records alone."""
