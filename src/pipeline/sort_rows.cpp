#include "pipeline/sort_rows.hpp"

#include <algorithm>
#include <vector>

namespace tracebraid {

void sort_rows(Buffer<Row>& rows) {
  std::vector<std::size_t> starts{0};
  while (starts.back() != rows.size()) {
    const Row* end =
        std::ranges::is_sorted_until(rows.begin() + starts.back(), rows.end(), {}, &Row::time);
    starts.push_back(static_cast<std::size_t>(end - rows.begin()));
  }
  Buffer<Row> merged;
  while (starts.size() > 2) {
    merged.clear();
    Row* out = merged.extend(rows.size());
    std::size_t runs = 0;
    for (std::size_t run = 0; run + 1 < starts.size(); run += 2) {
      const Row* first = rows.begin() + starts[run];
      const Row* middle = rows.begin() + starts[run + 1];
      const Row* last = rows.begin() + starts[std::min(run + 2, starts.size() - 1)];
      starts[runs++] = starts[run];
      out = std::ranges::merge(first, middle, middle, last, out, {}, &Row::time, &Row::time).out;
    }
    starts[runs] = rows.size();
    starts.resize(runs + 1);
    std::swap(rows, merged);
  }
}

}  // namespace tracebraid
