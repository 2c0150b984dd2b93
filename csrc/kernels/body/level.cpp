// The table of one instruction level. The build compiles this file once for each.
#include "kernels/body/cosine.hpp"
#include "kernels/body/disagreement.hpp"
#include "kernels/body/entropy.hpp"
#include "kernels/body/phrases.hpp"
#include "kernels/body/project.hpp"
#include "kernels/body/screen.hpp"
#include "kernels/body/words.hpp"

namespace dissensus::DISSENSUS_LEVEL {

template <class T>
constexpr FloatKernels<T> kFloatKernels = {
    .dot = dot<T>,
    .normalize = normalize<T>,
    .cosine = cosine<T>,
    .cosine_block = cosine_block<T>,
    .clip = clip<Real<T>>,
    .disagreement = disagreement<T>,
    .project = project<T>,
    .entropy = entropy<Weights, T>,
    .softmax_entropy = entropy<Logits, T>,
    .sketch = sketch<T>,
};

extern constinit const Kernels kKernels = {
    kFloatKernels<Half>,
    kFloatKernels<float>,
    kFloatKernels<double>,
    {match_masks, count_windows, count_prefixes},
    {spell_words, hash_words, embed_words},
    DISSENSUS_LEVEL_NAME,
    kPanelWidth,
    screen,
};

}  // namespace dissensus::DISSENSUS_LEVEL
