/* The SDK has further libraries beside libpoplar, which projects name. Here libpoplar has everything. */
INPUT(-lpoplar)
