// The functions that labels.stan declares.
#include "labels_log_lik.hpp"
#include "short_numbers.hpp"
#include "unwhiten.hpp"
