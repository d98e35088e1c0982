// CUDA's max(double, double) beats the template, and treats NaN as fmax does.
#include <algorithm>
#include <cmath>
#include <cstdio>
using namespace std;

int main(int count, char**) { std::printf("%g\n", max(count * static_cast<double>(NAN), 1.0)); }
