"""`export`: a champion's network as JSON, DOT or a stand-alone Python controller."""
