#include "admit/machine.h"
#include "commands/commands.h"
#include "report/forms.h"
#include "system/console.h"
#include "system/files.h"

namespace bridle {

Expected<int> report_command(const Words& words, const Environment& environment) {
  const Options options = TRY(read_options("report", words, {"--json"}, {"--trace", "--html"}));
  const std::string folder = options.folder.empty() ? "/" : real_path(options.folder);
  if (!is_folder(folder)) return fail("'{0}' is not a build folder", options.folder);
  const Settings settings = TRY(load_settings(environment));
  const StateFolders state = state_folders(settings.state_dir, environment);
  const std::vector<JobRecord> records = last_build(read_journal(state, folder));
  if (records.empty())
    return fail("no build{0} is recorded in {1}", folder == "/" ? "" : " in " + folder, state.lasting);

  const BuildSummary build = BuildSummary::of(records, Machine(settings, environment).limit().bytes);
  if (options.has("--trace")) TRY(write_file(options.values.at("--trace"), report_as_trace(build)));
  if (options.has("--html")) TRY(write_file(options.values.at("--html"), report_as_html(build)));
  if (options.has("--json")) print(report_as_json(build));
  if (options.values.empty()) print(report_as_text(build));
  return 0;
}

}  // namespace bridle
