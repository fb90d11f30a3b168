"""Pictures and pages. Only this package imports matplotlib and Jinja2."""
