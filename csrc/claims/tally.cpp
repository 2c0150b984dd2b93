#include "claims/tally.hpp"

#include <algorithm>
#include <numeric>

#include "claims/markers.hpp"

namespace dissensus::claims {
namespace {

using Kind = Claim::Kind;
using Indices = std::vector<std::size_t>;

class Comparisons {
 public:
  Comparisons(const std::vector<Claim>& claims, const Question& question,
              std::span<const Pair> merges)
      : size_(claims.size()), matches_(size_ * size_) {
    for (std::size_t path = 0; path < size_; ++path) {
      for (std::size_t claim = 0; claim < size_; ++claim) {
        if (path != claim)
          matches_[path * size_ + claim] = supports(claims[path], claims[claim], question);
      }
    }
    for (const auto& [a, b] : merges) matches_.at(a * size_ + b) = matches_.at(b * size_ + a) = {};
  }

  const Match& of(std::size_t path, std::size_t claim) const {
    return matches_[path * size_ + claim];
  }
  bool agrees(std::size_t path, std::size_t claim) const {
    return of(path, claim).reason == Reason::agrees;
  }
  bool are_related(std::size_t a, std::size_t b) const { return agrees(a, b) || agrees(b, a); }

  // Those of `paths` that state the claim, the claimant first. A vague claim must not join paths
  // that contradict each other, so only the commonest way of refining it counts; on a tie, none.
  Indices supporters(std::size_t claim, const Indices& paths) const {
    Indices found = {claim};
    std::vector<Key> refinements;
    for (const std::size_t path : paths) {
      if (path == claim || !agrees(path, claim)) continue;
      found.push_back(path);
      if (of(path, claim).refinement) refinements.push_back(of(path, claim).refinement);
    }
    std::ranges::sort(refinements);
    Key commonest = 0;
    std::ptrdiff_t most = 0;
    for (auto run = refinements.begin(); run != refinements.end();) {
      const auto end = std::upper_bound(run, refinements.end(), *run);
      if (end - run >= most) commonest = end - run > most ? *run : 0, most = end - run;
      run = end;
    }
    std::erase_if(found, [&](std::size_t path) {
      return of(path, claim).refinement && of(path, claim).refinement != commonest;
    });
    return found;
  }

 private:
  std::size_t size_;
  std::vector<Match> matches_;
};

std::vector<Indices> form_groups(const Comparisons& comparisons, Indices left) {
  std::vector<Indices> groups;
  // A claim's support only falls as paths are taken, so most claims need no recount.
  std::vector<std::size_t> ceiling(left.empty() ? 0 : std::ranges::max(left) + 1, left.size());
  while (!left.empty()) {
    Indices best;
    for (const std::size_t claim : left) {
      if (ceiling[claim] <= best.size()) continue;
      ceiling[claim] = static_cast<std::size_t>(std::ranges::count_if(
          left, [&](std::size_t path) { return comparisons.agrees(path, claim); }));
      Indices group = comparisons.supporters(claim, left);
      if (group.size() > best.size()) best = std::move(group);
    }
    std::sort(best.begin() + 1, best.end());
    std::erase_if(left, [&](std::size_t path) {
      return path == best[0] || std::binary_search(best.begin() + 1, best.end(), path);
    });
    groups.push_back(std::move(best));
  }
  return groups;
}

bool may_be_maths(const Claim& claim) {
  return claim.kind == Kind::formula || claim.text.size() == 1 ||
         (claim.kind == Kind::terms && claim.focus.terms[0].type == Term::Type::value);
}

std::string in_full(const Claim& claim) {
  return claim.clause.empty() || claim.kind == Kind::formula
             ? claim.text
             : std::string(text_of(claim.clause.front(), claim.clause.back()));
}

}  // namespace

Tally tally(const Panel& panel, const Vocabulary& vocabulary, Judges judges) {
  const Question question(panel.question, vocabulary);
  Tally result;
  std::vector<Claim> claims;
  Indices claimants;
  claims.reserve(panel.paths.size()), result.readings.reserve(panel.paths.size());
  for (const Path& path : panel.paths) {
    const Claim& claim = claims.emplace_back(
        read_claim(path.answer.value_or(path.text), question, path.answer.has_value()));
    const auto confidence = stated_confidence(spoken_part(path.text));
    result.readings.push_back({claim.text,
                               confidence ? std::optional(confidence->value) : std::nullopt,
                               Reason::no_claim});
    if (claim.kind != Kind::none) claimants.push_back(claims.size() - 1);
  }
  if (claimants.empty()) return result;

  // Ties go to the shortest claim, and never to the order in which the paths came.
  std::ranges::sort(claimants, {}, [&](std::size_t n) {
    const Path& path = panel.paths[n];
    return std::tuple(claims[n].text.size(), std::string_view(claims[n].text), path.answer,
                      path.text, n);
  });
  const Comparisons comparisons(claims, question, panel.merges);
  result.groups = form_groups(comparisons, claimants);

  const std::size_t leader = result.groups[0][0];
  std::vector<bool> leads(claims.size());
  for (const std::size_t path : result.groups[0]) leads[path] = true;
  for (const std::size_t n : claimants) {
    Reason& reason = result.readings[n].reason;
    reason = explain(comparisons.of(n, leader).reason, claims[n], claims[leader], question);
    if (reason == Reason::agrees && !leads[n]) reason = Reason::ambiguous;
    // A claim whose supporters are mostly the leader's is the same answer in other words.
    const Indices rivals =
        reason == Reason::agrees ? Indices() : comparisons.supporters(n, claimants);
    const auto apart =
        std::ranges::count_if(rivals, [&](std::size_t path) { return !leads[path]; });
    result.contested |= rivals.size() >= panel.quorum && 2 * apart >= std::ssize(rivals);
  }

  for (const std::size_t a : claimants) {
    for (const std::size_t b : claimants) {
      if (a == b) break;
      if (comparisons.are_related(a, b)) continue;
      const Reason reason = comparisons.of(a, b).reason;
      if (judges.formulas && reason == Reason::formula && may_be_maths(claims[a]) &&
          may_be_maths(claims[b])) {
        result.doubts.push_back({{a, b}, true, claims[a].text, claims[b].text});
      } else if (judges.wording && reason == Reason::wording &&
                 comparisons.of(b, a).reason == reason &&
                 explain(reason, claims[a], claims[b], question) == reason) {
        result.doubts.push_back({{a, b}, false, in_full(claims[a]), in_full(claims[b])});
      }
    }
  }
  return result;
}

}  // namespace dissensus::claims
