// compare_results OWN COMPILERS: prints how two folders of files differ, as the setting `verify` would see
// it.
#include "run/comparison.h"
#include "system/console.h"
#include "system/files.h"

namespace bridle {
namespace {

Expected<CompileResult> read_result(const std::string& folder) {
  CompileResult result;
  for (const std::string& name : TRY(names_in(folder)))
    result.files[name] = TRY(read_file(folder + "/" + name));
  return result;
}

Error print_differences(const std::string& own, const std::string& compilers) {
  for (const std::string& difference :
       differences_between(TRY(read_result(own)), TRY(read_result(compilers))))
    print(difference + "\n");
  return Error::success();
}

}  // namespace
}  // namespace bridle

int main(int count, char** arguments) {
  return count == 3 && bridle::succeeds(bridle::print_differences(arguments[1], arguments[2])) ? 0 : 2;
}
