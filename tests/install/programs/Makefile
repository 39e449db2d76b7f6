host: host.c answer
	$(CC) -o $@ $< $(shell dpu-pkg-config --cflags --libs dpu)

answer: answer.c
	dpu-upmem-dpurte-clang -O2 -o $@ $<
