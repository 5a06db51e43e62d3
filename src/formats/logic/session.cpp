// sigrok's session file: a ZIP of "version", "metadata" and raw samples. Those of all pins lie in
// "logic-1", or in "logic-1-1", "logic-1-2" and so on, with `unitsize` bytes each. Analog channel N
// has floats in "analog-1-N-1" and so on.

#include <fmt/core.h>

#include <map>

#include "base/text.hpp"
#include "base/units.hpp"
#include "formats/logic/recording.hpp"
#include "formats/logic/zip_reader.hpp"

namespace tracebraid::logic {
namespace {

constexpr std::size_t most_metadata_bytes = std::size_t{1} << 20U;
/// 512 pins. The largest analysers have 32 or 64.
constexpr std::uint64_t most_sample_bytes = 64;
/// sigrok puts 4 MB into a member, and 4 kB in some releases.
constexpr std::size_t most_members = 1'000'000;

/// Samples of one size, in members that follow each other.
struct Series {
  struct Channel {
    std::uint32_t signal;
    std::uint64_t bit;  // Of a pin.
  };

  std::size_t sample_bytes = 0;
  bool is_analog = false;
  std::vector<Channel> channels;
  std::vector<std::string> members;
  std::uint64_t samples = 0;
  bool is_incomplete = false;
};

/// The first place from `at` on where a byte differs from the one `distance` before it.
std::size_t next_difference(Bytes bytes, std::size_t at, std::size_t distance) {
  constexpr std::size_t stride = 32;
  while (at + stride <= bytes.size() &&
         std::memcmp(&bytes[at], &bytes[at - distance], stride) == 0) {
    at += stride;
  }
  while (at < bytes.size() && bytes[at] == bytes[at - distance]) {
    ++at;
  }
  return at;
}

class SeriesDecoder final : public ChangeDecoder {
public:
  SeriesDecoder(const InputFile& file, std::span<const Signal> signals, const Series& series,
                const Demand& demand, Diagnostics& diagnostics)
      : ChangeDecoder(file, signals, demand, diagnostics), input_(file), series_(series) {}

private:
  bool read() override {
    const std::size_t size = series_.sample_bytes;
    while (!is_full()) {
      const Bytes whole(samples_.data(), samples_.size() / size * size);
      at_ = at_ == 0 ? 0 : next_difference(whole, at_, size) / size * size;
      if (at_ < whole.size()) {
        take(whole.subspan(at_, size), first_sample_ + at_ / size);
        at_ += size;
      } else if (!read_more()) {
        finish();
        return false;
      }
    }
    return true;
  }

  void take(Bytes sample, std::uint64_t number) {
    changes.move_to(number, series_.samples);
    for (const auto [signal, bit] : series_.channels) {
      changes.set(signal,
                  series_.is_analog
                      ? real_slot(std::bit_cast<float>(load_little<std::uint32_t>(sample.data())))
                      : sample[bit / 8] >> (bit % 8) & 1U);
    }
  }

  /// Keeps the last whole sample, to compare the next with.
  bool read_more() {
    if (const std::size_t done = at_ - std::min(at_, series_.sample_bytes); done != 0) {
      std::memmove(samples_.data(), &samples_[done], samples_.size() - done);
      samples_.truncate(samples_.size() - done);
      first_sample_ += done / series_.sample_bytes;
      at_ -= done;
    }
    Bytes bytes = zip_ ? zip_->read() : Bytes();
    while (bytes.empty() && !(zip_ && zip_->has_failed()) && open_next_member()) {
      bytes = zip_->read();
    }
    samples_.append(bytes.data(), bytes.size());
    return !bytes.empty();
  }

  /// They lie in order, unless someone packed them again.
  bool open_next_member() {
    if (next_member_ == series_.members.size()) {
      return false;
    }
    const auto seek = [&] {
      std::optional<ZipReader::Member> member = zip_->next();
      while (member && member->name != series_.members[next_member_]) {
        member = zip_->next();
      }
      return member.has_value();
    };
    if (!zip_ || !seek()) {
      zip_.emplace(input_);
      if (!seek()) {
        return false;
      }
    }
    ++next_member_;
    return true;
  }

  void finish() {
    const std::uint64_t count = first_sample_ + samples_.size() / series_.sample_bytes;
    if (count < series_.samples || series_.is_incomplete || (zip_ && zip_->has_failed())) {
      changes.move_to(count, series_.samples);
      report_cut(zip_ ? zip_->offset() : 0, 0);
    }
  }

  const InputFile& input_;
  const Series& series_;
  std::optional<ZipReader> zip_;
  std::size_t next_member_ = 0;
  Buffer<std::uint8_t> samples_;
  std::uint64_t first_sample_ = 0;  // The number of the first in `samples_`.
  std::size_t at_ = 0;
};

class Session final : public Recording {
public:
  explicit Session(const Opening& opening) : Recording(opening.file, "sigrok session") {
    list_members();
    const auto rate = parse_frequency(settings_["samplerate"]);
    count_samples(opening.sample_rate ? opening.sample_rate : rate, opening.diagnostics);
    add_pins();
    for (const auto& [number, name] : numbered("analog")) {
      const std::string stem = fmt::format("analog-1-{}", number);
      const std::uint32_t signal =
          add_signal(name, std::make_shared<const Type>(Type{Kind::real, 32}), stem);
      add_series({sizeof(float), true, {{signal}}}, stem);
    }
    if (series_.empty()) {
      refuse({.file = file().name(),
              .cause = "the session has no metadata that names its channels",
              .advice = "It may be cut short. Copy the file again"});
    }
  }

  [[nodiscard]] std::unique_ptr<Decoder> open(const Chunk& chunk, const Demand& demand,
                                              Diagnostics& diagnostics) const override {
    return std::make_unique<SeriesDecoder>(file(), signals(), series_[chunk.id], demand,
                                           diagnostics);
  }

private:
  void list_members() {
    ZipReader zip(file());
    while (const std::optional<ZipReader::Member> member = zip.next()) {
      if (sizes_.size() == most_members) {
        refuse({.file = file().name(),
                .cause = fmt::format("it has more than {} members", most_members),
                .advice = "Save the session again with a recent sigrok"});
      }
      std::uint64_t& size = sizes_[member->name] = member->size.value_or(0);
      if (member->name == "metadata") {
        read_metadata(zip);
      } else if (!member->size) {
        for (Bytes bytes = zip.read(); !bytes.empty(); bytes = zip.read()) {
          size += bytes.size();
        }
      }
    }
    is_cut_ = zip.has_failed();
  }

  /// Its sections are not told apart: a session has one device.
  void read_metadata(ZipReader& zip) {
    std::string text;
    for (Bytes bytes; text.size() < most_metadata_bytes && !(bytes = zip.read()).empty();) {
      text += as_text(bytes);
    }
    for (const std::string_view line : split(text, '\n')) {
      if (const std::size_t equals = line.find('='); equals != std::string_view::npos) {
        settings_.emplace(trim(line.substr(0, equals)), trim(line.substr(equals + 1)));
      }
    }
  }

  /// The values of the keys PREFIX1, PREFIX2 and so on.
  [[nodiscard]] std::map<std::uint64_t, std::string> numbered(std::string_view prefix) const {
    std::map<std::uint64_t, std::string> found;
    for (const auto& [key, value] : settings_) {
      if (const auto number =
              key.starts_with(prefix) ? parse_unsigned(key.substr(prefix.size())) : std::nullopt) {
        found.emplace(*number, value);
      }
    }
    return found;
  }

  void add_pins() {
    Series pins{parse_unsigned(settings_["unitsize"]).value_or(1)};
    for (const auto& [number, name] : numbered("probe")) {
      if (number == 0 || pins.sample_bytes > most_sample_bytes || number > 8 * pins.sample_bytes) {
        refuse({.file = file().name(),
                .cause = fmt::format("its metadata puts probe {} in samples of {}", number,
                                     counted(pins.sample_bytes, "byte")),
                .advice = "Save the session again"});
      }
      pins.channels.push_back(
          {add_signal(name, bits_type(1), fmt::format("probe {}", number)), number - 1});
    }
    if (!pins.channels.empty()) {
      add_series(std::move(pins), settings_["capturefile"]);
    }
  }

  void add_series(Series series, const std::string& stem) {
    std::uint64_t bytes = 0;
    const auto add = [&](const std::string& name) {
      const auto member = sizes_.find(name);
      if (member != sizes_.end()) {
        series.members.push_back(name);
        bytes += member->second;
      }
      return member != sizes_.end();
    };
    const auto part = [&](std::size_t ahead) {
      return fmt::format("{}-{}", stem, series.members.size() + ahead);
    };
    if (!add(stem)) {
      while (add(part(1))) {
      }
    }
    series.samples = bytes / series.sample_bytes;
    series.is_incomplete = is_cut_ || sizes_.contains(part(2));
    add_chunk(bytes, 0, series.samples);
    series_.push_back(std::move(series));
  }

  std::map<std::string, std::uint64_t> sizes_;  // By member.
  std::map<std::string, std::string> settings_;
  bool is_cut_ = false;
  std::vector<Series> series_;
};

}  // namespace

/// sigrok writes "version" first, which holds one digit.
Confidence score_session(std::string_view head) {
  constexpr std::size_t size_offset = 22;
  constexpr std::size_t name_offset = 30;
  constexpr std::string_view name = "version";
  const bool is_session = head.starts_with("PK\x03\x04") && head.size() > name_offset &&
                          load_little<std::uint32_t>(&head[size_offset]) <= 2 &&
                          load_little<std::uint16_t>(&head[size_offset + 4]) == name.size() &&
                          head.substr(name_offset).starts_with(name);
  return is_session ? Confidence::signature : Confidence::none;
}

std::unique_ptr<Source> open_session(const Opening& opening) {
  return std::make_unique<Session>(opening);
}

}  // namespace tracebraid::logic
