"""What each kind of component must provide, and what it is given."""
