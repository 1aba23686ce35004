#include "io/fabric/job_mix_file.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "io/field.h"
#include "io/yaml.h"

namespace podplan::io {
namespace {

MixedJob ReadMixedJob(const Field& field, const std::string& file) {
  MixedJob job{.where = fmt::format("{}:{}", file, field.value().line())};
  for (auto [key, value] : field.Members()) {
    key.erase(0, key.find_first_not_of('-'));
    std::ranges::replace(key, '_', '-');
    if (key == "name") {
      job.name = value.Text();
    } else if (key == "weight") {
      job.weight = value.Number(1e-6, 1e6);
    } else {
      job.options.emplace_back(key, value.Text());
    }
  }
  return job;
}

}  // namespace

std::vector<MixedJob> ParseJobMix(std::string_view text, const std::string& name) {
  const Value tree = ParseYaml(text, name);
  const Field root(tree, name);
  if (!root["jobs"])
    root.Fail("is not a mix of jobs: it has no jobs key", "List them under jobs, as docs/cluster.md shows");
  root.AllowOnly({"format", "jobs"});
  if (root["format"] && root["format"].Int(1, 1'000'000) > 1)
    root["format"].Fail("is newer than this podplan's 1", "Upgrade podplan");
  const std::vector<Field> items = root["jobs"].Items();
  if (items.empty() || items.size() > kMostMixedJobs)
    root["jobs"].Fail(fmt::format("needs from 1 to {} jobs", kMostMixedJobs));
  std::vector<MixedJob> jobs;
  for (const Field& item : items) {
    MixedJob job = ReadMixedJob(item, name);
    if (!job.name.empty() && std::ranges::count(jobs, job.name, &MixedJob::name) > 0) {
      item["name"].Fail(fmt::format("{} is listed twice", Quoted(job.name)));
    }
    jobs.push_back(std::move(job));
  }
  return jobs;
}

}  // namespace podplan::io
