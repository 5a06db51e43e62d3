#include <algorithm>

#include "formats/perfetto/read/statements/statement_writer.hpp"

namespace tracebraid::perfetto::reader {
namespace {

struct ProcessFigure {
  std::uint32_t field;
  std::string_view name;
  double unit;
};

constexpr double kibibyte = 1024;

constexpr ProcessFigure process_figures[] = {
    {2, "mem.virt", kibibyte},
    {3, "mem.rss", kibibyte},
    {4, "mem.rss.anon", kibibyte},
    {5, "mem.rss.file", kibibyte},
    {6, "mem.rss.shmem", kibibyte},
    {7, "mem.swap", kibibyte},
    {8, "mem.locked", kibibyte},
    {9, "mem.rss.watermark", kibibyte},
    {10, "oom_score_adj", 1},
    {13, "chrome.private_footprint_kb", kibibyte},
    {14, "chrome.peak_resident_set_kb", kibibyte},
    {16, "mem.smaps.rss", kibibyte},
    {17, "mem.smaps.pss", kibibyte},
    {18, "mem.smaps.pss.anon", kibibyte},
    {19, "mem.smaps.pss.file", kibibyte},
    {20, "mem.smaps.pss.smem", kibibyte},
    {21, "runtime.user_ns", 1},
    {22, "runtime.kernel_ns", 1},
    {23, "mem.smaps.swap.pss", kibibyte},
    {24, "mem.dmabuf_rss", kibibyte},
};

/// The first word of a command line. A kernel worker's name ends in its queue of the moment.
std::string_view program_name(std::string_view process, std::uint32_t command_line) {
  std::vector<std::string_view> words;
  for_each_in(process, command_line, [&](std::string_view word) { words.push_back(word); });
  if (words.size() != 1) {
    return words.empty() ? std::string_view() : words[0];
  }
  return words[0].substr(0, words[0].find_first_of(words[0].starts_with("kworker/") ? "+- " : " "));
}

}  // namespace

void StatementWriter::add_process_tree() {
  for_each_in(payload_, 1, [&](std::string_view process) {
    add(packet_.stamp, statement::Process{.pid = signed_in(process, 1),
                                          .parent_pid = signed_in(process, 2),
                                          .name = program_name(process, 3)});
    // The list of threads may leave out the main one.
    add(packet_.stamp,
        statement::Thread{.pid = signed_in(process, 1), .tid = signed_in(process, 1)});
  });
  for_each_in(payload_, 2, [&](std::string_view thread) {
    add(packet_.stamp, statement::Thread{.pid = signed_in(thread, 3),
                                         .tid = signed_in(thread, 1),
                                         .name = bytes_in(thread, bytes_tag(2))});
  });
}

void StatementWriter::add_generic_process_tree() {
  for_each_in(payload_, 1, [&](std::string_view process) {
    add(packet_.stamp, statement::Process{.pid = signed_in(process, 1),
                                          .parent_pid = signed_in(process, 2),
                                          .name = program_name(process, 3)});
  });
  for_each_in(payload_, 2, [&](std::string_view thread) {
    add(packet_.stamp, statement::Thread{.pid = signed_in(thread, 2),
                                         .tid = signed_in(thread, 1),
                                         .name = bytes_in(thread, bytes_tag(3))});
  });
}

void StatementWriter::add_generic_rename() {
  add(packet_.stamp,
      statement::Thread{.tid = signed_in(payload_, 1), .name = bytes_in(payload_, bytes_tag(2))});
}

void StatementWriter::add_process_descriptor() {
  add(packet_.stamp, statement::Process{.pid = signed_in(payload_, field_of(tag::process::pid)),
                                        .name = bytes_in(payload_, tag::process::name)});
}

void StatementWriter::add_thread_descriptor() {
  add(packet_.stamp, statement::Thread{.pid = signed_in(payload_, field_of(tag::thread::pid)),
                                       .tid = signed_in(payload_, field_of(tag::thread::tid)),
                                       .name = bytes_in(payload_, tag::thread::name)});
}

void StatementWriter::add_process_stats() {
  for_each_in(payload_, 1, [&](std::string_view process) {
    const statement::Owner owner{.pid = signed_in(process, 1)};
    for (ProtoReader in(process); in.next();) {
      const auto* figure = std::ranges::find(process_figures, in.field(), &ProcessFigure::field);
      if (figure != std::end(process_figures) && in.wire() == Wire::varint) {
        add_counter(figure->name, static_cast<double>(in.signed_value()) * figure->unit, owner);
      }
    }
  });
}

}  // namespace tracebraid::perfetto::reader
