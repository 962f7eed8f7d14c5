#include "engine/write/keyed_segment.h"

#include <algorithm>

#include "engine/index/row_set.h"
#include "engine/runtime/job.h"
#include "engine/segment/radix_sort.h"

namespace olap {
namespace {

template <typename Use>
auto with_key_index(const Segment& segment, const Use& use) {
  try {
    return use(KeyIndex(segment.part(PartKind::kKeyIndex, 0), segment.row_count()));
  } catch (const Damage& damage) {
    segment.summary().corrupt(damage.what());
  }
}

std::vector<KeyIndex::Match> live_in_order(std::span<const KeyIndex::Match> matches,
                                           const RowSet& deleted) {
  std::vector<KeyedItem> items(2 * matches.size());
  std::ranges::transform(matches, items.begin(), [](KeyIndex::Match match) {
    return KeyedItem{match.row, match.probe};
  });
  const std::span sorted(items.data(), matches.size());
  radix_sort(sorted, items.data() + matches.size());

  std::vector<uint32_t> rows(sorted.size());
  std::ranges::transform(sorted, rows.begin(), [](KeyedItem item) { return item.key; });
  if (!deleted.empty()) {
    deleted.remove_from(rows, 0);
  }
  std::vector<KeyIndex::Match> live;
  live.reserve(rows.size());
  for (const KeyedItem item : sorted) {
    if (live.size() < rows.size() && item.key == rows[live.size()]) {
      live.push_back({rows[live.size()], item.item});
    }
  }
  return live;
}

}  // namespace

std::vector<uint32_t> read_key_hashes(const Segment& segment) {
  return with_key_index(segment, [](const KeyIndex& index) { return index.hashes(); });
}

void fetch_values(const Column& column, std::span<const uint32_t> rows, Arena& arena,
                  OlapValue* out, size_t stride) {
  auto* codes = arena.allocate<uint64_t>(rows.size());
  column.fetch(rows, codes);
  column.book().decode_values({codes, rows.size()}, arena, out, stride);
}

void visit_matches(const OlapTable& table, const OlapSegment& stored, const KeyRules& rules,
                   std::span<const uint32_t> hashes, const MatchVisitor& visit) {
  const Segment segment(table, stored);
  std::vector<KeyIndex::Match> matches;
  with_key_index(segment, [&](const KeyIndex& index) { index.find(hashes, matches); });
  matches = live_in_order(matches, RowSet(stored.deleted));
  if (matches.empty()) {
    return;
  }

  std::vector<std::shared_ptr<const Column>> columns;
  for (const OlapKeyColumn& column : rules.columns()) {
    columns.push_back(segment.column(column.position));
  }
  Arena arena;
  for (size_t done = 0; done < matches.size(); done += kBatchRows, arena.reset()) {
    checkpoint();
    const auto some =
        std::span(matches).subspan(done, std::min<size_t>(kBatchRows, matches.size() - done));
    auto* rows = arena.allocate<uint32_t>(some.size());
    auto* terms = arena.allocate<OlapValue>(some.size() * columns.size());
    std::ranges::transform(some, rows, &KeyIndex::Match::row);
    for (size_t column = 0; column < columns.size(); ++column) {
      fetch_values(*columns[column], {rows, some.size()}, arena, terms + column, columns.size());
    }
    visit(some, terms);
  }
}

}  // namespace olap
