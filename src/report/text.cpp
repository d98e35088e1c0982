#include "report/forms.h"
#include "system/console.h"

namespace bridle {
namespace {

std::string list_of(StringRef title, const std::vector<JobTotals>& jobs) {
  constexpr const char* layout = "  {0,9} {1,9} {2,9}  {3}\n";
  std::string text = format("\n{0}:\n", title) + format(layout, "RAN", "WAITED", "PEAK", "JOB");
  for (const JobTotals& job : jobs) {
    text += format(layout, format("{0:f1} s", job.ran), format("{0:f1} s", job.waited), show_bytes(job.peak),
                   printable(job.record->name) + (job.node.empty() ? "" : " on " + printable(job.node)));
  }
  return text;
}

}  // namespace

std::string report_as_text(const BuildSummary& build) {
  constexpr size_t shown = 10;
  std::string text =
      format("Build in {0}\n{1}\n", printable(build.folder), llvm::join(build.headlines(), "\n")) +
      list_of("Slowest", build.top(&JobTotals::ran, shown)) +
      list_of("Largest", build.top(&JobTotals::peak, shown));
  if (!build.quirks.empty()) text += "\nQuirks applied:\n";
  for (const auto& [id, jobs] : build.quirks) text += format("  {0,9}  {1}\n", jobs, printable(id));
  std::string recoveries;
  for (const JobTotals& job : build.jobs) {
    if (!job.record->failure.empty())
      recoveries += format("  {0}: {1}\n", printable(job.record->name), printable(describe_recovery(job)));
  }
  return recoveries.empty() ? text : text + "\nRecoveries:\n" + recoveries;
}

}  // namespace bridle
