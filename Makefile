stubs:
	scripts/stubs src
