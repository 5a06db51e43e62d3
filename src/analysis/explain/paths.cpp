#include "analysis/explain/paths.hpp"

#include <fcntl.h>

#include <algorithm>
#include <stdexcept>

#include "base/escape.hpp"
#include "tracebraid/error.hpp"

namespace tracebraid::analysis {
namespace {

/// Some 20,000 episodes. Fewer never touch the disk.
constexpr std::size_t most_path_bytes_in_memory = std::size_t{4} << 20U;
constexpr std::size_t path_bytes_in_a_read = std::size_t{16} << 10U;

/// Seven bits to a byte, of a number that is at least `no_bound`.
void pack_number(TextBuffer& out, std::int64_t number) {
  char* at = out.room(10);
  std::uint64_t rest = static_cast<std::uint64_t>(number) + 1;
  for (; rest >= 0x80; rest >>= 7U) {
    *at++ = static_cast<char>(rest | 0x80U);
  }
  *at++ = static_cast<char>(rest);
  out.commit(at);
}

std::int64_t unpack_number(const char*& at) {
  std::uint64_t number = 0;
  for (unsigned shift = 0;; shift += 7) {
    const auto byte = static_cast<std::uint8_t>(*at++);
    number |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) {
      return static_cast<std::int64_t>(number - 1);
    }
  }
}

std::optional<std::int64_t> if_bounded(std::int64_t error) {
  return error != no_bound ? std::optional(error) : std::nullopt;
}

}  // namespace

Paths::Scratch::Scratch()
    : file(folder.path() + "/paths", O_RDWR | O_CREAT, "a scratch file in " + folder.path()) {}

void Paths::add(const Path& path) {
  const std::size_t start = latest_.size();
  pack_number(latest_, path.duration_error);
  for (const std::string& value : path.key) {
    pack_number(latest_, std::ssize(value));
    latest_ << value;
  }
  for (const PathStep& step : path.steps) {
    for (const std::int64_t number :
         {std::int64_t{step.circumstance}, step.duration, step.error, step.latency_error}) {
      pack_number(latest_, number);
    }
  }
  index_.push_back({path.time, path.duration, bytes_in_file_ + start, latest_.size() - start});

  if (latest_.size() >= most_path_bytes_in_memory) {
    (scratch_ ? *scratch_ : scratch_.emplace()).file.write(view(latest_));
    bytes_in_file_ += latest_.size();
    latest_.clear();
  }
}

void Paths::close() {
  const auto order = [](const Entry& entry) { return std::pair(entry.time, entry.offset); };
  if (!std::ranges::is_sorted(index_, {}, order)) {
    std::ranges::sort(index_, {}, order);
  }
}

std::string_view Paths::Reader::bytes_of(std::uint64_t offset, std::size_t size) {
  if (!paths_.scratch_ || offset >= paths_.bytes_in_file_) {
    return view(paths_.latest_).substr(offset - paths_.bytes_in_file_, size);
  }
  if (offset < window_offset_ || offset + size > window_offset_ + window_.size()) {
    window_offset_ = offset;
    window_.resize(std::max(size, path_bytes_in_a_read));
    window_.resize(paths_.scratch_->file.read_at(offset, window_));
    if (window_.size() < size) {
      throw Error("a scratch file in " + paths_.scratch_->folder.path() + " was cut short");
    }
  }
  return {reinterpret_cast<const char*>(window_.data()) + (offset - window_offset_), size};
}

const Path& Paths::Reader::read(std::size_t number) {
  const Entry& entry = paths_.index_[number];
  const std::string_view bytes = bytes_of(entry.offset, entry.size);
  const char* at = bytes.data();
  path_.time = entry.time;
  path_.duration = entry.duration;
  path_.duration_error = unpack_number(at);
  path_.key.resize(paths_.key_names.size());
  for (std::string& value : path_.key) {
    const auto size = static_cast<std::size_t>(unpack_number(at));
    value.assign(at, size);
    at += size;
  }
  path_.steps.clear();
  for (Time time = entry.time; at != bytes.data() + bytes.size();
       time += path_.steps.back().duration) {
    path_.steps.push_back({static_cast<std::uint32_t>(unpack_number(at)), time, unpack_number(at),
                           unpack_number(at), unpack_number(at)});
  }
  return path_;
}

std::size_t Paths::longest() const {
  return static_cast<std::size_t>(std::ranges::max_element(index_, {}, &Entry::duration) -
                                  index_.begin());
}

Episode Paths::episode(std::size_t number) const {
  if (number >= size()) {
    throw std::out_of_range("there is no episode " + std::to_string(number));
  }
  Reader reader(*this);
  const Path& path = reader.read(number);
  Episode episode{{}, path.time, path.duration, if_bounded(path.duration_error)};
  for (std::size_t index = 0; index < key_names.size(); ++index) {
    episode.key.emplace_back(key_names[index], path.key[index]);
  }
  for (const PathStep& step : path.steps) {
    const Circumstance& what = circumstances[step.circumstance];
    episode.path.push_back({what, what.tid, what.slice, what.waiter, step.time, step.duration,
                            if_bounded(step.error), if_bounded(step.latency_error)});
  }
  return episode;
}

void Paths::append_key(TextBuffer& out, const Path& path) const {
  out << '{';
  for (std::size_t index = 0; index < key_names.size(); ++index) {
    out << (index == 0 ? "" : ", ");
    append_json_string(out, key_names[index]);
    out << ": " << path.key[index];
  }
  out << '}';
}

}  // namespace tracebraid::analysis
