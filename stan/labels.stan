// Every annotator model, on the C++ functions of cpp/.
functions {
  vector extra_along(vector white, data matrix directions, data vector stretch);
  vector unwhiten(vector white, vector along, data vector spread, data matrix directions, int first,
                  int n);
  real grid_log_lik(vector log_prevalence, vector base, vector slope, vector factors,
                    data vector log_weight, data array[] int first_label,
                    data array[] int annotator, data array[] int answer, data array[] int known,
                    data vector copies);
  real sampled_log_lik(vector log_prevalence, vector base, vector slope, vector z, vector expected,
                       vector covered, real sd, data matrix basis, data int exponential,
                       data vector information, data vector score, data array[] int first_label,
                       data array[] int annotator, data array[] int answer, data array[] int known);
}
#include label_blocks.stan
