# After `source enable.sh`. The host compiles codelets.cpp when it runs.
heat: host.cpp
	$(CXX) -O2 -std=c++11 host.cpp -lpoplar -o heat
