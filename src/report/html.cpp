#include <cmath>

#include "report/forms.h"
#include "system/console.h"
#include "system/files.h"

namespace bridle {
namespace {

constexpr const char* head = R"(<!DOCTYPE html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>bridle report</title>
<style>
:root { color-scheme: light dark; }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 1100px; margin: 2em auto; padding: 0 1em; }
h1 { font-size: 1.4em; overflow-wrap: anywhere; } h2 { font-size: 1.1em; margin: 1.6em 0 .4em; } p { margin: .2em 0; }
svg { width: 100%; } text { font-size: 12px; fill: currentColor; } .label { fill: #fff; font-size: 11px; pointer-events: none; }
.grid { stroke: #8884; } .budget { stroke: #c0392b; stroke-width: 2; stroke-dasharray: 6 4; } .used { fill: #2a6fb088; }
table { border-collapse: collapse; width: 100%; } td, th { padding: .15em .6em; text-align: left; border-bottom: 1px solid #8884; }
td { overflow-wrap: anywhere; } .number { text-align: right; white-space: nowrap; width: 6em; }
.key { margin-right: 1.2em; white-space: nowrap; } .key::before { content: "\25A0\A0"; color: var(--hue); } rect { fill: var(--hue); }
[data-kind="built"] { --hue: #2a6fb0; } [data-kind="skipped nvcc"] { --hue: #2e8b57; } [data-kind="remote"] { --hue: #7d4fb5; }
[data-kind="gave way"] { --hue: #777; } [data-kind="recovery"] { --hue: #b86e00; } [data-kind="failed"] { --hue: #c0392b; }
</style>
)";

constexpr double left = 70;
constexpr double width = 1000;

std::string escaped(StringRef text) {
  std::string result;
  llvm::raw_string_ostream stream(result);
  llvm::printHTMLEscaped(text, stream);
  return result;
}

double x_of(std::int64_t time, const BuildSummary& build) {
  return left + (width * static_cast<double>(time - build.start) /
                 static_cast<double>(std::max<std::int64_t>(build.end - build.start, 1)));
}

std::string chart(const BuildSummary& build, StringRef title, double height, const std::string& marks) {
  const double rough = std::max(build.seconds(), 0.01) / 10;
  const double power = std::pow(10, std::floor(std::log10(rough)));
  const double step = power * (rough <= 2 * power ? 2 : rough <= 5 * power ? 5 : 10);
  std::string axis;
  for (int tick = 0; tick * step <= build.seconds(); ++tick) {
    axis += format(
        R"(<line class="grid" x1="{0:f1}" x2="{0:f1}" y1="0" y2="{1}"/><text x="{0:f1}" y="{2}" text-anchor="middle">{3} s</text>)",
        x_of(build.start + std::llround(tick * step * 1000), build), height, height + 16,
        llvm::format("%g", tick * step));
  }
  return format("<h2>{0}</h2>\n<svg role=\"img\" aria-label=\"{0}\" viewBox=\"0 0 {1} {2}\">{3}{4}</svg>\n",
                title, left + width + 30, height + 22, axis, marks);
}

std::string timeline(const BuildSummary& build) {
  const std::vector<Bar> bars = timeline_of(build);
  const auto rows = static_cast<double>(std::ranges::max(bars, {}, &Bar::row).row + 1);
  const double row_height = std::clamp(500 / rows, 4.0, 22.0);
  std::string marks;
  std::map<StringRef, std::string> keys;
  for (const auto& [record, attempt, row, kind] : bars) {
    const double x = x_of(attempt->started, build);
    const double y = static_cast<double>(row) * row_height;
    const double length = std::max(x_of(attempt->ended, build) - x - 0.7, 0.5);
    marks += format(
        R"(<rect data-kind="{0}" x="{1:f1}" y="{2:f1}" width="{3:f1}" height="{4:f1}"><title>{5}: {0}, {6:f1} s, {7}</title></rect>)",
        kind, x, y, length, row_height * 0.9, escaped(record->name),
        static_cast<double>(attempt->ended - attempt->started) / 1000, show_bytes(attempt->peak));
    const std::string name = name_of(record->name);
    if (row_height > 15 && length > 6.5 * static_cast<double>(name.size()) + 6)
      marks += format(R"(<text class="label" x="{0:f1}" y="{1:f1}">{2}</text>)", x + 3,
                      y + (row_height * 0.62), escaped(name));
    keys[kind] = format(R"(<span class="key" data-kind="{0}">{0}</span>)", kind);
  }
  return chart(build, "Timeline", rows * row_height, marks) + "<p>" +
         llvm::join(llvm::make_second_range(keys), " ") + "</p>\n";
}

std::string memory_chart(const BuildSummary& build) {
  constexpr double height = 200;
  const double top = static_cast<double>(std::max({build.budget, build.peak(), mebibyte})) * 1.12;
  const auto y_of = [&](Bytes used) { return height * (1 - (static_cast<double>(used) / top)); };
  std::string path = format("M{0} {1}", left, height);
  for (const auto& [time, used] : build.memory)
    path += format("H{0:f1}V{1:f1}", x_of(time, build), y_of(used * mebibyte));
  std::string marks = format(
      R"(<path class="used" d="{0}Z"/><line class="budget" x1="{1}" x2="{2}" y1="{3:f1}" y2="{3:f1}"/><text x="{2}" y="{4:f1}" text-anchor="end">budget</text>)",
      path, left, left + width, y_of(build.budget), y_of(build.budget) - 6);
  for (const Bytes level : {Bytes{0}, build.budget / 2, build.budget})
    marks += format(R"(<text x="{0}" y="{1:f1}" text-anchor="end">{2}</text>)", left - 6, y_of(level) + 4,
                    show_bytes(level));
  return chart(build, "Memory against the budget", height, marks);
}

std::string table(StringRef title, StringRef heads, const std::string& rows) {
  return rows.empty() ? "" : format("<h2>{0}</h2>\n<table><tr>{1}</tr>\n{2}</table>\n", title, heads, rows);
}

std::string job_table(StringRef title, const std::vector<JobTotals>& jobs) {
  std::string rows;
  for (const JobTotals& job : jobs) {
    rows += format("<tr><td>{0}<td class=number>{1:f1} s<td class=number>{2:f1} s<td class=number>{3}\n",
                   escaped(job.record->name + (job.node.empty() ? "" : " on " + job.node)), job.ran,
                   job.waited, show_bytes(job.peak));
  }
  return table(title, "<th>Job<th class=number>Ran<th class=number>Waited<th class=number>Peak", rows);
}

}  // namespace

std::string report_as_html(const BuildSummary& build) {
  constexpr size_t shown = 10;
  std::string recoveries;
  for (const JobTotals& job : build.jobs) {
    if (!job.record->failure.empty())
      recoveries +=
          format("<tr><td>{0}<td>{1}\n", escaped(job.record->name), escaped(describe_recovery(job)));
  }
  std::string quirks;
  for (const auto& [id, jobs] : build.quirks)
    quirks += format("<tr><td>{0}<td class=number>{1}\n", escaped(id), jobs);
  return head +
         format("<h1>Build in {0}</h1>\n<p>{1}.</p>\n", escaped(build.folder),
                llvm::join(build.headlines(), ".</p>\n<p>")) +
         timeline(build) + memory_chart(build) + table("Recoveries", "<th>Job<th>What happened", recoveries) +
         job_table("Slowest", build.top(&JobTotals::ran, shown)) +
         job_table("Largest", build.top(&JobTotals::peak, shown)) +
         table("Quirks applied", "<th>Quirk<th class=number>Jobs", quirks) + "</html>\n";
}

}  // namespace bridle
