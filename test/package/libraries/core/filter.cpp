#include "core.h"

static int seen = 0;
int samples_seen() { return seen; }

struct Filter::State {
  double rate, level;
};

Filter::Filter(double rate) : state(new State{rate, 0}) {}
Filter::~Filter() { delete state; }

void Filter::add(double sample) {
  ++seen;
  state->level += state->rate * (sample - state->level);
}

double Filter::level() const { return state->level; }
