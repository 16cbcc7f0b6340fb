// The functions that labels.stan declares.
#include "labels_log_lik.hpp"
#include "unwhiten.hpp"
