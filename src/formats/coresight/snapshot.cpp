#include "formats/coresight/snapshot.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "base/text.hpp"
#include "base/units.hpp"
#include "formats/coresight/ini.hpp"
#include "hardware/capture/frames.hpp"

namespace tracebraid::coresight {
namespace {

constexpr std::uint64_t largest_ini = 1U << 20U;
constexpr std::size_t most_devices = 1024;
constexpr std::size_t most_buffer_files = 4096;

/// A path as Windows and Unix both would compare it.
std::string path_key(std::string path) {
  std::ranges::replace(path, '\\', '/');
  return lower_case(std::filesystem::path(path).lexically_normal().string());
}

/// A dump's `space`: "S", "N", "H", "EL2", "EL1N" and the like.
Visibility parse_space(std::string_view text) {
  const std::string name = lower_case(text);
  std::string_view rest = name;
  Visibility visibility;
  if (rest.size() >= 3 && rest.starts_with("el") && rest[2] >= '0' && rest[2] <= '3') {
    visibility.exception_level =
        std::max<std::uint8_t>(static_cast<std::uint8_t>(rest[2] - '0'), 1);
    rest.remove_prefix(3);
  }
  if (rest == "h") {
    visibility.exception_level = 2;
  } else if (rest == "s") {
    visibility.security = Security::secure;
  } else if (rest == "n" || rest == "ns") {
    visibility.security = Security::non_secure;
  } else if (rest == "r") {
    visibility.security = Security::realm;
  }
  return visibility;
}

class SnapshotReader {
public:
  SnapshotReader(const InputFile& index, const std::vector<InputFile>& files,
                 std::vector<bool>& used, Diagnostics& diagnostics)
      : index_(index), files_(files), used_(used), diagnostics_(diagnostics) {
    for (std::size_t number = 0; number < files.size(); ++number) {
      by_path_.emplace(path_key(files[number].name()), number);
    }
    capture_.path = index.folder().empty() ? "." : index.folder();
  }

  Capture read() {
    const Ini index(index_.read_all(largest_ini, "an ini file"));
    for (const Ini::Entry& entry : index["device_list"].entries) {
      read_device(entry.value);
    }
    const std::string_view name = index["trace"]["metadata"];
    const InputFile* metadata = find(name.empty() ? "trace.ini" : name);
    if (metadata == nullptr) {
      refuse({.file = index_.name(),
              .cause = name.empty() ? "this snapshot names no trace"
                                    : fmt::format("its trace metadata \"{}\" is missing", name),
              .advice = "Copy the whole snapshot folder, or read a buffer with --trace-unit"});
    }
    const Ini trace(metadata->read_all(largest_ini, "an ini file"));
    if (std::ranges::all_of(trace.sections(),
                            [](const Ini::Section& each) { return each["file"].empty(); })) {
      report(Severity::damage, "coresight.absent_buffer",
             fmt::format("its trace metadata \"{}\" {}", metadata->base_name(),
                         metadata->size() == 0 ? "is empty" : "names no buffer"));
    }
    read_buffers(trace);
    for (const Device& device : devices_) {
      if (!device.is_core) {
        add_unit(device, trace);
      }
    }
    capture_.timestamp_frequency = parse_frequency(trace["timestamp"]["frequency"]);
    return std::move(capture_);
  }

private:
  struct Device {
    TraceUnit settings;
    bool is_core = false;
    std::vector<Region> dumps;
  };

  /// The file that an ini file means: by its exact name, or else in any letter case.
  const InputFile* find(std::string_view name) {
    const std::string path = fmt::format("{}/{}", capture_.path, name);
    const auto [first, last] = by_path_.equal_range(path_key(path));
    if (first == last) {
      return nullptr;
    }
    const auto exact = std::find_if(first, last, [&](const auto& entry) {
      return files_[entry.second].name().ends_with(name);
    });
    const std::size_t number = (exact == last ? first : exact)->second;
    used_[number] = true;
    return &files_[number];
  }

  void report(Severity severity, std::string_view code, std::string cause,
              std::string advice = "Copy the whole snapshot folder") {
    diagnostics_.report({.severity = severity,
                         .code = std::string(code),
                         .file = index_.name(),
                         .cause = std::move(cause),
                         .advice = std::move(advice)});
  }

  void read_device(std::string_view name) {
    const InputFile* file = find(name);
    if (file == nullptr || file->size() == 0) {
      report(Severity::warning, "coresight.absent_device",
             fmt::format("the device \"{}\" is {}", name, file == nullptr ? "missing" : "empty"));
      return;
    }
    if (!device_files_.insert(file).second) {
      return;
    }
    if (devices_.size() == most_devices) {
      refuse({.file = index_.name(),
              .cause = fmt::format("it lists more than {} devices", most_devices)});
    }
    const Ini ini(file->read_all(largest_ini, "an ini file"));
    Device device{.settings = {.name = std::string(ini["device"]["name"]),
                               .type = lower_case(ini["device"]["type"])},
                  .is_core = lower_case(ini["device"]["class"]) != "trace_source"};
    for (const auto& [key, text] : ini["regs"].entries) {
      if (const auto value = parse_unsigned(lower_case(text))) {
        const std::string_view register_name = std::string_view(key).substr(0, key.find('('));
        device.settings.registers[std::string(trim(register_name))] = *value;
      }
    }
    for (const Ini::Section& section : ini.sections()) {
      if (section.name.starts_with("dump")) {
        read_dump(section, device.dumps);
      }
    }
    devices_.push_back(std::move(device));
  }

  void read_dump(const Ini::Section& section, std::vector<Region>& dumps) {
    const auto number = [&](std::string_view key) {
      return parse_unsigned(lower_case(section[key]));
    };
    const InputFile* file = find(section["file"]);
    const auto address = number("address");
    if (file == nullptr || !address) {
      if (absent_dumps_.emplace(section["file"]).second) {
        report(Severity::warning, "coresight.absent_dump",
               fmt::format("the memory dump \"{}\" {}", section["file"],
                           file == nullptr ? "is missing" : "has no address"),
               "Copy it too, or give its code with --image");
      }
      return;
    }
    const std::uint64_t offset = std::min(number("offset").value_or(0), file->size());
    const std::uint64_t length = number("length").value_or(0);
    const std::uint64_t rest = file->size() - offset;
    dumps.push_back({*file,
                     {*address, length == 0 ? rest : std::min(length, rest), offset},
                     parse_space(section["space"])});
  }

  void read_buffers(const Ini& trace) {
    std::size_t file_count = 0;
    for (const Ini::Section& section : trace.sections()) {
      if (section["file"].empty()) {
        continue;
      }
      TraceBuffer buffer;
      for (const std::string_view name : split(section["file"], ',')) {
        if (++file_count > most_buffer_files) {
          refuse({.file = index_.name(),
                  .cause = fmt::format("it has more than {} buffer files", most_buffer_files)});
        }
        if (const InputFile* file = find(name)) {
          buffer.files.push_back(*file);
        } else if (!name.empty()) {
          report(Severity::damage, "coresight.absent_buffer",
                 fmt::format("the trace buffer \"{}\" is missing", name));
        }
      }
      if (!buffer.files.empty() && set_framing(buffer, lower_case(section["format"]))) {
        const std::string_view name = section["name"].empty() ? section.name : section["name"];
        buffers_[lower_case(name)] = capture_.buffers.size();
        capture_.buffers.push_back(std::move(buffer));
      }
    }
  }

  bool set_framing(TraceBuffer& buffer, std::string_view format) {
    if (format == "source_data") {
      buffer.framing = Framing::raw;
    } else if (format == "dstream_coresight") {
      buffer.framing = Framing::dstream;
    } else if (format == "coresight" || format.empty()) {
      buffer.framing = has_port_syncs(buffer) ? Framing::tpiu : Framing::frames;
    } else {
      report(Severity::warning, "coresight.unknown_framing",
             fmt::format("the buffer \"{}\" is left out: its format \"{}\" is unknown",
                         buffer.name(), format),
             "The formats are coresight, source_data and dstream_coresight");
      return false;
    }
    return true;
  }

  void add_unit(const Device& source, const Ini& trace) {
    Capture::Unit unit{.settings = source.settings};
    const std::string name = lower_case(source.settings.name);
    for (const auto& [core, traced_by] : trace["core_trace_sources"].entries) {
      if (lower_case(traced_by) == name) {
        set_core(unit, core);
        break;
      }
    }
    const Ini::Section& assigned = trace["source_buffers"];
    if (assigned.entries.empty() && capture_.buffers.size() == 1) {
      capture_.units.push_back(std::move(unit));
      return;
    }
    std::set<std::size_t> taken;
    for (const std::string_view buffer_name : split(assigned[name], ',')) {
      const auto buffer = buffers_.find(lower_case(buffer_name));
      if (buffer != buffers_.end() && taken.insert(buffer->second).second) {
        unit.buffer = buffer->second;
        capture_.units.push_back(unit);
      }
    }
  }

  void set_core(Capture::Unit& unit, const std::string& core) const {
    unit.settings.core = core;
    for (const Device& device : devices_) {
      if (device.is_core && lower_case(device.settings.name) == core) {
        unit.settings.core = device.settings.name;
        unit.settings.core_type = device.settings.type;
        unit.dumps = device.dumps;
      }
    }
  }

  const InputFile& index_;
  const std::vector<InputFile>& files_;
  std::vector<bool>& used_;
  Diagnostics& diagnostics_;
  std::multimap<std::string, std::size_t> by_path_;
  std::set<const InputFile*> device_files_;
  std::set<std::string> absent_dumps_;
  std::vector<Device> devices_;
  std::map<std::string, std::size_t> buffers_;
  Capture capture_;
};

}  // namespace

bool is_snapshot_index(const InputFile& file) {
  return lower_case(file.base_name()).ends_with(".ini") && file.size() <= largest_ini &&
         !Ini(file.read(0, largest_ini))["device_list"].entries.empty();
}

bool is_hollow_snapshot_index(const InputFile& file) {
  return lower_case(file.base_name()) == "snapshot.ini" && !is_snapshot_index(file);
}

Capture read_snapshot(const InputFile& index, const std::vector<InputFile>& files,
                      std::vector<bool>& used, Diagnostics& diagnostics) {
  for (std::size_t number = 0; number < files.size(); ++number) {
    if (files[number].folder() == index.folder() &&
        lower_case(files[number].base_name()).ends_with(".ini")) {
      used[number] = true;
    }
  }
  return SnapshotReader(index, files, used, diagnostics).read();
}

}  // namespace tracebraid::coresight
