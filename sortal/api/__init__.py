"""Where the store and the reasoners meet. Each command is a plain function of a `Store`."""
