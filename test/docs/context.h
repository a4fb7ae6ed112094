// What the manual's fragments of code may use without declaring it.
#pragma once

#include <shardgrad/distributions.h>
#include <shardgrad/shardgrad.h>

#include <cmath>
#include <filesystem>

namespace sg = shardgrad;

extern int argc, step, steps, epochs;
extern char** argv;
extern std::size_t batches;
extern double b, rate;
extern std::string path;
extern std::vector<double> w, x, v, weights;
extern sg::Rows<double> X;
extern sg::Sharded<double> y, latents;

void train(std::vector<double>& weights, sg::Sharded<double>& latents);
