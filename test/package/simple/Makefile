CXX = mpicxx
CXXFLAGS += $(shell pkg-config --cflags shardgrad)
LDLIBS += $(shell pkg-config --libs shardgrad)
SHARDGRAD = $(shell pkg-config --variable=shardgrad shardgrad)

simple: main.cpp model.sg.cpp
	$(CXX) $(CXXFLAGS) main.cpp model.sg.cpp -o $@ $(LDLIBS)

model.sg.h model.sg.cpp &: model.h
	$(SHARDGRAD) model.h -o . --depfile model.sg.d --compiler "$(CXX)" -- $(CXXFLAGS)

-include model.sg.d
