// hog [FLAGS...] -c SOURCE -o OBJECT: stands in for a compiler where only its memory, time and output matter.
// SOURCE holds "MIB MILLISECONDS" for each stage, which grows to that size at about 1 GiB/s and computes for
// that long. The object is "begun" while it works and "begun and whole" afterwards.
#include <malloc.h>

#include <chrono>
#include <ctime>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

namespace {

void run_stage(size_t mebibytes, std::clock_t milliseconds) {
  std::vector<std::string> memory;
  while (memory.size() < mebibytes) {
    memory.emplace_back(1 << 20, 'x');
    std::this_thread::sleep_for(std::chrono::microseconds(500));
  }
  for (const std::clock_t start = std::clock();
       std::clock() - start < milliseconds * (CLOCKS_PER_SEC / 1000);) {
  }
  memory.clear();
  ::malloc_trim(0);
}

}  // namespace

int main(int count, char** arguments) {
  std::string source;
  std::string object;
  for (int index = 1; index + 1 < count; ++index) {
    if (arguments[index] == std::string("-c")) source = arguments[index + 1];
    if (arguments[index] == std::string("-o")) object = arguments[index + 1];
  }
  std::ifstream stages(source);
  size_t mebibytes = 0;
  std::clock_t milliseconds = 0;
  if (!(stages >> mebibytes >> milliseconds)) return 1;

  std::ofstream output(object);
  output << "begun" << std::flush;
  run_stage(mebibytes, milliseconds);
  while (stages >> mebibytes >> milliseconds) run_stage(mebibytes, milliseconds);
  output << " and whole\n" << std::flush;
  return output ? 0 : 1;
}
