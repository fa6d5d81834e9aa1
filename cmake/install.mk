# `make install [PREFIX=DIR] [DESTDIR=DIR]`, and `make deb`.
PREFIX ?= /usr/local

.PHONY: install deb

install: all
	@cmake --install $(BUILD) --prefix "$(PREFIX)"

deb: all
	@cd $(BUILD) && cpack
