"""Tables whose columns have types. All become Arrow arrays, and so follow one set of rules."""
