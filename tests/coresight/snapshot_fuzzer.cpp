// An input is the files of a snapshot, with a line of four dashes between them.

#include "formats/coresight/snapshot.hpp"

#include <algorithm>

#include "coresight/read_all.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace tracebraid;
  using namespace tracebraid::coresight;

  constexpr std::string_view separator = "\n----\n";
  std::string_view rest = as_text({data, size});
  std::vector<InputFile> files;
  for (const char* name :
       {"snapshot.ini", "trace.ini", "cpu_0.ini", "ptm_0.ini", "memory0.bin", "trace.bin"}) {
    const std::string_view content = rest.substr(0, rest.find(separator));
    files.push_back(InputFile::in_memory(name, std::string(content)));
    rest.remove_prefix(std::min(rest.size(), content.size() + separator.size()));
  }
  try {
    std::vector<bool> used(files.size());
    Diagnostics diagnostics;
    read_all(read_snapshot(files.front(), files, used, diagnostics), Detail::calls);
  } catch (const Error&) {
    // A refusal is a right answer to bad input.
  }
  return 0;
}
