#include "formats/perfetto/read/scan/manifest.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "formats/perfetto/read/scan/source_description.hpp"

namespace tracebraid::perfetto::reader {
namespace {

using ManifestJson = nlohmann::json;

[[noreturn]] void refuse_manifest(const std::string& name, std::string_view cause) {
  refuse({.file = name,
          .cause = fmt::format("the perfetto_manifest is not valid: {}", cause),
          .advice = "Correct it, or remove it to read each trace by itself"});
}

Manifest::ClockName read_clock_name(const ManifestJson& object, const Manifest& manifest) {
  Manifest::ClockName clock{object.value("file", ""), object.value("machine", "")};
  if (const std::string name = object.value("clock", ""); !name.empty()) {
    for (clock.id = clock_id::boottime; clock.id != 0 && clock_name(clock.id) != name;) {
      --clock.id;
    }
    if (clock.id == 0) {
      refuse_manifest(manifest.name, fmt::format("there is no clock \"{}\"", name));
    }
  }
  return clock;
}

void read_file_entry(const ManifestJson& entry, Manifest& manifest) {
  const auto path = entry.at("path").get<std::string>();
  auto& machines = manifest.machines[path];
  if (entry.contains("machine")) {
    machines[0] = entry["machine"].at("name").get<std::string>();
  }
  for (const ManifestJson& machine : entry.value("machines", ManifestJson::array())) {
    machines[machine.at("id").get<std::uint32_t>()] = machine.at("name").get<std::string>();
  }
  if (entry.contains("clocks")) {
    const ManifestJson& clocks = entry["clocks"];
    Manifest::Sync sync{read_clock_name(clocks, manifest),
                        read_clock_name(clocks.value("sync_to", ManifestJson::object()), manifest)};
    sync.from.file = path;
    const ManifestJson offset = clocks.value("offset_ns", ManifestJson(0));
    if (!offset.is_number_integer()) {
      refuse_manifest(manifest.name, "offset_ns is not a whole number");
    }
    sync.offset = offset.get<std::int64_t>();
    manifest.syncs.push_back(std::move(sync));
  }
}

/// Nothing if the archive has no such Perfetto trace.
std::optional<std::uint32_t> find_trace_file(const Manifest& manifest, const TraceIndex& index,
                                             const std::string& path) {
  const std::string wanted = manifest.folder + path;
  const auto found = std::ranges::find_if(index.files, [&](const InputFile& file) {
    return file.name() == wanted || file.name() + ".gz" == wanted;
  });
  return found == index.files.end()
             ? std::nullopt
             : std::optional(static_cast<std::uint32_t>(found - index.files.begin()));
}

ClockIndex find_named_clock(const Manifest& manifest, TraceIndex& index,
                            const Manifest::ClockName& name) {
  std::uint32_t recording = index.clocks[index.trace_clock].key.recording;
  if (!name.file.empty()) {
    const std::optional<std::uint32_t> file = find_trace_file(manifest, index, name.file);
    if (!file) {
      return no_clock;
    }
    std::optional<std::uint32_t> machine_id =
        name.machine.empty() ? std::optional(0U) : std::nullopt;
    if (const auto machines = manifest.machines.find(name.file);
        machines != manifest.machines.end()) {
      for (const auto& [id, machine] : machines->second) {
        machine_id = machine == name.machine ? id : machine_id;
      }
    }
    if (!machine_id) {
      refuse_manifest(manifest.name,
                      fmt::format("{} declares no machine \"{}\"", name.file, name.machine));
    }
    recording = index.add_recording(*file, 0, *machine_id);
  } else if (name.id == 0) {
    return index.trace_clock;
  }
  return index.add_clock(
      {recording,
       name.id != 0 ? name.id : index.recordings[recording].default_clock_id(no_position)});
}

}  // namespace

bool is_manifest(const InputFile& file) {
  const std::string head = file.head();
  const std::string_view text = trim(without_bom(head));
  return text.starts_with('{') && trim(text.substr(1)).starts_with("\"perfetto_manifest\"");
}

Manifest read_manifest(const InputFile& file) {
  constexpr std::uint64_t size_limit = std::uint64_t{16} << 20U;
  constexpr int depth_limit = 32;
  Manifest manifest{.name = file.name(),
                    .folder = file.folder().empty() ? "" : std::string(file.folder()) + "/"};
  const auto limit_depth = [&](int depth, auto /*event*/, ManifestJson& /*parsed*/) {
    if (depth > depth_limit) {
      refuse_manifest(manifest.name, fmt::format("it nests more than {} deep", depth_limit));
    }
    return true;
  };
  try {
    const ManifestJson root =
        ManifestJson::parse(file.read_all(size_limit, "a perfetto_manifest"), limit_depth)
            .at("perfetto_manifest");
    if (root.value("version", 0) != 1) {
      refuse_manifest(manifest.name, "only version 1 is known");
    }
    if (root.contains("trace_time")) {
      manifest.trace_time = read_clock_name(root["trace_time"], manifest);
    }
    for (const ManifestJson& entry : root.value("files", ManifestJson::array())) {
      read_file_entry(entry, manifest);
    }
  } catch (const ManifestJson::exception& error) {
    const std::string_view what = error.what();
    refuse_manifest(manifest.name, what.substr(what.find("] ") + 2));
  }
  return manifest;
}

void apply_manifest(const Manifest& manifest, TraceIndex& index, Diagnostics& diagnostics) {
  if (manifest.trace_time) {
    const ClockIndex clock = find_named_clock(manifest, index, *manifest.trace_time);
    index.trace_clock = clock == no_clock ? index.trace_clock : clock;
  }
  std::vector<ClockLink> links;
  for (const Manifest::Sync& sync : manifest.syncs) {
    const ClockIndex from = find_named_clock(manifest, index, sync.from);
    const ClockIndex to = find_named_clock(manifest, index, sync.to);
    if (from == no_clock || to == no_clock || from == to) {
      continue;
    }
    index.recordings[index.clocks[from].key.recording].has_own_time = sync.from.id == 0;
    const auto offset = static_cast<std::uint64_t>(sync.offset);
    links.push_back({0,
                     {{from, Reading{sync.offset < 0 ? 0 - offset : 0}},
                      {to, Reading{sync.offset < 0 ? 0 : offset}}},
                     ClockLink::Origin::manifest});
  }
  index.links.insert(index.links.begin(), links.begin(), links.end());

  std::map<std::pair<std::uint32_t, std::uint32_t>, std::string> declared;  // By file and machine.
  for (const auto& [path, machines] : manifest.machines) {
    const std::optional<std::uint32_t> file = find_trace_file(manifest, index, path);
    if (!file) {
      diagnostics.report(
          {.code = "perfetto.manifest_file",
           .file = manifest.name,
           .cause = fmt::format("it names {}, which is missing or no Perfetto trace", path),
           .advice = "What the manifest says of that file is not applied"});
      continue;
    }
    for (const auto& [id, name] : machines) {
      index.add_recording(*file, 0, id);
      declared[{*file, id}] = name;
    }
  }
  std::map<std::pair<std::string, std::uint32_t>, std::uint32_t> first_of_machine;
  for (std::uint32_t number = 0; number < index.recordings.size(); ++number) {
    Recording& recording = index.recordings[number];
    const std::string& name = declared[{recording.file, recording.machine_id}];
    recording.machine_name = name.empty() ? recording.machine_name : name;
    recording.first_of_machine =
        first_of_machine.try_emplace({name, name.empty() ? recording.machine_id : 0}, number)
            .first->second;
  }
}

}  // namespace tracebraid::perfetto::reader
