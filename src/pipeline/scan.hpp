#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "base/cache/index.hpp"
#include "base/workers.hpp"
#include "model/source.hpp"
#include "pipeline/scratch.hpp"
#include "tracebraid/options.hpp"

namespace tracebraid {

/// The inputs, found, unpacked and scanned: uniquely named sources, and what keeps them alive.
class ScannedInputs {
public:
  ScannedInputs(const Options& options, Workers& workers, Diagnostics& diagnostics);

  [[nodiscard]] std::span<const std::unique_ptr<Source>> sources() const { return sources_; }

  /// Its key covers all inputs.
  [[nodiscard]] cache::Index index() const { return index_.if_worth(input_bytes_); }

  /// The place of the source that `option` names. Throws UsageError, with the names that exist.
  [[nodiscard]] std::size_t find(const std::string& name, std::string_view option) const;

  /// Throws if `path` is one of the files that were read, or a folder that holds one.
  void refuse_as_output(const std::string& path) const;

private:
  void scan(const Input& input, const Options& options, Workers& workers, Diagnostics& diagnostics);
  [[nodiscard]] std::string unused_name(const std::string& wanted) const;

  cache::Index users_index_;
  cache::Index index_ = users_index_;
  std::uint64_t input_bytes_ = 0;
  Scratch scratch_;
  std::deque<Options> reader_options_;  // Sources may keep a reference to theirs.
  std::vector<std::string> input_names_;
  std::vector<std::string> originals_;
  std::vector<std::unique_ptr<Source>> sources_;
};

/// `options` with the rig files among its inputs read.
[[nodiscard]] Options with_rig_files_read(Options options);

}  // namespace tracebraid
