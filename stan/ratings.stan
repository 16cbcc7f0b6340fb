// The rating models, on the C++ functions of cpp/.
functions {
  #include functions/correlation.stan
  #include functions/effects.stan
  #include functions/families.stan
  vector extra_along(vector white, data matrix directions, data vector stretch);
  vector unwhiten(vector white, vector along, data vector spread, data matrix directions, int first,
                  int n);
  vector centred_effects(vector z, real sd, vector information, vector score, data vector member,
                         data int with_prior);
  vector centred_sum(array[] vector terms, vector weights, data vector member);
  vector less_products(vector x, data array[] vector factors, array[] vector terms, int first,
                       int last);
  vector less_fractions(data vector x, data array[] vector above, data array[] vector below,
                        vector precisions, int first);
  vector item_parameters(
      vector white, vector along, vector tau, matrix by_trait, data vector spread,
      data matrix directions, data int slopes, data int pooled, data real prior_beta,
      data real prior_alpha, data array[] int first_item, data array[] int first_threshold,
      data array[] int trait_tau, data array[] int item_key, data vector weight, data vector basis,
      data vector beta_information, data vector beta_score, data vector location_by_threshold,
      data vector alpha_information, data vector alpha_score, data vector item_member);
  real ratings_log_density(
      matrix theta, matrix gamma, matrix scale, matrix shift, data array[] int person,
      data array[] int answer, data array[] int first_rating, data array[] int first_beta,
      data array[] int item_trait, data array[] int key, data array[] int trait_style,
      data vector gamma_weight, data vector reached, data array[] int family, data vector cell,
      data array[] int first_in_run, data int threads,
      vector white, vector along, vector tau, matrix by_trait, data vector spread,
      data matrix directions, data int slopes, data int pooled, data real prior_beta,
      data real prior_alpha, data array[] int first_item, data array[] int first_threshold,
      data array[] int trait_tau, data array[] int item_key, data vector weight, data vector basis,
      data vector beta_information, data vector beta_score, data vector location_by_threshold,
      data vector alpha_information, data vector alpha_score, data vector item_member);
  #include functions/regression.stan
}
#include rating_blocks.stan
