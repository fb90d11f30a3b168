"""Results in the forms that people take away: tables, graphs, controllers and reports."""
