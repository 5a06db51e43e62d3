#include "formats/perf/file/header.hpp"

#include <fmt/core.h>

#include <bitset>

#include "base/text.hpp"
#include "formats/perf/file/side_band.hpp"

namespace tracebraid::perf {
namespace {

constexpr std::string_view little_magic = "PERFILE2";
constexpr std::string_view big_magic = "2ELIFREP";
constexpr std::size_t pipe_header_size = 16;
constexpr std::size_t feature_bits_offset = 72;
constexpr std::size_t file_header_size = 104;
/// A section is told by its offset and its size.
constexpr std::size_t section_size = 16;
constexpr std::size_t smallest_attribute = 64;

/// The numbers of the header's optional sections.
namespace feature {
constexpr unsigned tracing_data = 1;
constexpr unsigned build_ids = 2;
constexpr unsigned hostname = 3;
constexpr unsigned kernel_release = 4;
constexpr unsigned perf_version = 5;
constexpr unsigned architecture = 6;
constexpr unsigned cpu_description = 8;
constexpr unsigned command_line = 11;
constexpr unsigned event_names = 12;
constexpr unsigned folder = 24;
constexpr unsigned clock_data = 29;
constexpr unsigned simpleperf_notes = 129;
}  // namespace feature

using Features = std::bitset<256>;

Features read_features(const FieldReader& bits) {
  const auto read_words = [&](unsigned width) {
    Features features;
    FieldReader in = bits;
    for (unsigned first = 0; first < features.size(); first += width) {
      features |= Features(width == 64 ? in.u64() : in.u32()) << first;
    }
    return features;
  };
  // They are an array of long, whose width only shows by which reading has the usual host name.
  const Features of_narrow_long = read_words(32);
  return of_narrow_long[feature::hostname] ? of_narrow_long : read_words(64);
}

/// Nothing unless it is whole.
std::optional<std::string> read_section(const InputFile& file, FieldReader& place) {
  const std::uint64_t offset = place.u64();
  const std::uint64_t size = place.u64();
  if (place.is_short() || size > largest_section || offset > file.size() ||
      size > file.size() - offset) {
    return std::nullopt;
  }
  return file.read(offset, size);
}

}  // namespace

bool has_signature(std::string_view head) {
  return head.starts_with(little_magic) || head.starts_with(big_magic);
}

bool is_head_of_folder(const InputFile& file) {
  const std::string head = file.base_name() == "data" ? file.read(0, file_header_size) : "";
  FieldReader in(as_bytes(head), head.starts_with(big_magic));
  in.take(little_magic.size());
  const bool has_features = in.u64() >= file_header_size;
  in.take(feature_bits_offset - pipe_header_size);
  return has_signature(head) && has_features && read_features(in)[feature::folder];
}

Header::Header(const InputFile& file, Diagnostics& diagnostics) {
  const std::string head = file.read(0, file_header_size);
  is_big_endian = head.starts_with(big_magic);
  FieldReader in(as_bytes(head), is_big_endian);
  in.take(little_magic.size());
  const std::uint64_t size = in.u64();
  is_pipe = size == pipe_header_size;
  data_begin = pipe_header_size;
  data_end = file.size();
  if (is_pipe) {
    return;
  }
  read_attributes(file, in);
  data_begin = in.u64();
  const std::uint64_t data_size = std::min(in.u64(), ~data_begin);
  if (in.is_short() || attributes.all().empty()) {
    refuse({.file = file.name(),
            .cause = "the header of this perf.data file is cut or damaged, and no record can be "
                     "read without its list of events",
            .advice = "Copy the file again, or record again"});
  }
  in.take(section_size);  // The names of events, which perf 3.11 was the last to put here.
  is_unfinished = data_size == 0;
  data_end = is_unfinished ? file.size() : data_begin + data_size;
  if (!is_unfinished && data_end <= file.size() && size >= file_header_size) {
    read_sections(file, in, diagnostics);
  }
}

void Header::read_attributes(const InputFile& file, FieldReader& in) {
  const std::uint64_t entry_size = in.u64();
  const std::string table = read_section(file, in).value_or("");
  if (entry_size < smallest_attribute + section_size) {
    return;
  }
  std::uint64_t id_bytes = 0;
  for (FieldReader entries(as_bytes(table), is_big_endian);
       entries.rest().size() >= entry_size && id_bytes <= file.size();) {
    const std::uint32_t index =
        attributes.add(Attribute::parse(entries.part(entry_size - section_size)));
    const std::string ids = read_section(file, entries).value_or("");
    id_bytes += ids.size();
    for (FieldReader id(as_bytes(ids), is_big_endian); !id.at_end();) {
      attributes.add_id(id.u64(), index);
    }
  }
}

void Header::read_sections(const InputFile& file, FieldReader bits, Diagnostics& diagnostics) {
  const Features features = read_features(bits);
  const std::string table = file.read(data_end, features.count() * section_size);
  FieldReader places(as_bytes(table), is_big_endian);
  unsigned bad_sections = 0;
  for (unsigned number = 0; number < features.size(); ++number) {
    if (features[number]) {
      const std::optional<std::string> section = read_section(file, places);
      FieldReader in(section ? as_bytes(*section) : Bytes(), is_big_endian);
      if (!in.at_end()) {
        read_feature(number, in);
      }
      bad_sections += !section || in.is_short() ? 1 : 0;
    }
  }
  if (bad_sections != 0) {
    diagnostics.report(
        {.severity = Severity::damage,
         .code = "perf.bad_header",
         .file = file.name(),
         .offset = data_end,
         .cause = fmt::format("{} of the {} after the records cannot be read, so names of events, "
                              "build ids or the fields of tracepoints may be missing",
                              bad_sections, counted(features.count(), "section")),
         .advice = "Check that the file was copied whole"});
  }
}

void Header::read_feature(std::uint64_t number, FieldReader& in) {
  switch (number) {
    case feature::tracing_data: read_tracing_data(in); break;
    case feature::build_ids:
      // Old versions leave the type of these records at 0.
      while (!in.at_end()) {
        Record record{RecordType{in.u32()}, in.u16(), is_big_endian};
        record.body = in.take(in.u16() - std::uint64_t{Record::header_size});
        read_build_id(record);
      }
      break;
    case feature::hostname: environment["hostname"] = in.sized_text(); break;
    case feature::kernel_release: environment["kernel_release"] = in.sized_text(); break;
    case feature::perf_version: environment["tracer_version"] = in.sized_text(); break;
    case feature::architecture: environment["architecture"] = in.sized_text(); break;
    case feature::cpu_description: environment["cpu"] = in.sized_text(); break;
    case feature::command_line: {
      std::vector<std::string> words;
      for (std::uint32_t count = in.u32(); count != 0 && !in.at_end(); --count) {
        words.emplace_back(in.sized_text());
      }
      environment["command"] = join(words, " ");
      break;
    }
    case feature::event_names: read_event_names(in); break;
    case feature::clock_data:
      if (in.u32() == 1) {  // version
        in.u32();           // clockid
        const WallReference reference{in.u64(), in.u64()};
        wall_reference = in.is_short() ? std::nullopt : std::optional(reference);
      }
      break;
    case feature::simpleperf_notes: read_simpleperf_notes(in); break;
    default: break;
  }
}

void Header::read_build_id(const Record& record) {
  constexpr std::size_t longest_id = 20;
  FieldReader in = record.fields();
  in.i32();  // pid
  FieldReader id = in.part(longest_id);
  const std::uint8_t length = in.part(4).u8();
  const std::string_view path = in.text();
  if (!in.is_short() && record.mode() != CpuMode::other) {
    build_ids[std::string(path)] =
        build_id_of(id.take(record.has(misc::build_id_has_size) ? length : longest_id));
  }
}

void Header::read_event_names(FieldReader& in) {
  const std::uint32_t count = in.u32();
  const std::uint32_t attribute_size = in.u32();
  for (std::uint32_t index = 0; index < count && !in.is_short(); ++index) {
    in.take(attribute_size);
    const std::uint32_t id_count = in.u32();
    const std::string_view name = in.sized_text();
    Attribute* attribute = attributes.with_id(in.items(id_count, 8).u64());
    if (attribute == nullptr && index < attributes.all().size()) {
      attribute = &attributes.all()[index];
    }
    if (attribute != nullptr && !name.empty()) {
      attribute->name = name;
    }
  }
}

void Header::read_simpleperf_notes(FieldReader& in) {
  while (!in.at_end()) {
    const std::string_view key = in.text();
    const std::string_view value = in.text();
    if (key == "simpleperf_version") {
      environment["tracer_name"] = "simpleperf";
      environment["tracer_version"] = value;
    } else if (key == "product_props") {
      environment["product"] = value;
    } else if (key == "event_type_info") {
      // A line of "NAME,TYPE,CONFIG" for each event.
      const std::vector<std::string_view> lines = split(value, '\n');
      for (std::size_t index = 0; index < std::min(lines.size(), attributes.all().size());
           ++index) {
        attributes.all()[index].name = split(lines[index], ',').front();
      }
    }
  }
}

/// It is laid out as the head of trace-cmd's trace.dat, version 6.
void Header::read_tracing_data(FieldReader& in) {
  const auto read_formats = [&] {
    for (std::uint32_t count = in.u32(); count != 0 && !in.is_short(); --count) {
      tracing.formats.emplace_back(as_text(in.take(in.u64())));
    }
  };
  in.text();  // The signature, and the version.
  in.u8();    // The byte order.
  tracing.long_size = in.u8() == 4 ? 4 : 8;
  in.u32();  // The size of a page.
  for (int part = 0; part < 2; ++part) {
    in.text();  // "header_page", then "header_event"
    in.take(in.u64());
  }
  read_formats();
  for (std::uint32_t systems = in.u32(); systems != 0 && !in.is_short(); --systems) {
    in.text();
    read_formats();
  }
  if (const Bytes symbols = in.take(in.u32()); !symbols.empty()) {
    kallsyms = as_text(symbols);
  }
  tracing.printk_formats = as_text(in.take(in.u32()));
}

bool Header::add(const Record& record, Bytes attached) {
  constexpr std::uint64_t update_of_name = 2;
  FieldReader in = record.fields();
  switch (record.type) {
    case RecordType::header_attr: {
      FieldReader start = in;
      start.u32();  // type
      const FieldReader fields = in.part(std::max<std::size_t>(start.u32(), smallest_attribute));
      if (!in.is_short()) {
        for (const std::uint32_t index = attributes.add(Attribute::parse(fields)); !in.at_end();) {
          attributes.add_id(in.u64(), index);
        }
      }
      break;
    }
    case RecordType::header_tracing_data:
      in = {attached, is_big_endian};
      read_tracing_data(in);
      break;
    case RecordType::header_build_id: read_build_id(record); break;
    case RecordType::header_feature:
      if (const std::uint64_t number = in.u64(); !in.at_end()) {
        read_feature(number, in);
        return true;  // Padding follows.
      }
      break;
    case RecordType::event_update:
      if (in.u64() == update_of_name) {
        if (Attribute* attribute = attributes.with_id(in.u64())) {
          attribute->name = in.text();
        }
      }
      break;
    case RecordType::simpleperf_kernel_symbol: kallsyms = as_text(in.take(in.u32())); break;
    case RecordType::simpleperf_tracing_data:
      in = in.part(in.u32());
      read_tracing_data(in);
      break;
    case RecordType::simpleperf_event_id:
      for (FieldReader pairs = in.items(in.u64(), 16); !pairs.at_end();) {
        const std::uint64_t index = pairs.u64();
        attributes.add_id(pairs.u64(), index);
      }
      break;
    case RecordType::simpleperf_split:
      split_record_ += split_record_.size() < largest_section ? as_text(record.body) : "";
      break;
    case RecordType::simpleperf_split_end: {
      const std::string whole = std::exchange(split_record_, {});
      in = {as_bytes(whole), is_big_endian};
      const RecordType type{in.u32()};
      in.u32();  // size
      return !in.is_short() && add({type, 0, is_big_endian, in.rest()}, {});
    }
    default: break;
  }
  return !in.is_short();
}

}  // namespace tracebraid::perf
