-- The arguments that gem_dedupe and gem_links share.
CREATE OR REPLACE TEMP MACRO _gem_entity_options(
    model, threshold, "key", "ignore", source, distinct_sources, merge_on, split_on, meaning
) AS {
    'model': model::VARCHAR, 'threshold': threshold::DOUBLE, 'key': "key"::VARCHAR, 'ignore': _gem_names("ignore"),
    'source': source::VARCHAR, 'distinct_sources': _gem_names(distinct_sources), 'merge_on': _gem_names(merge_on),
    'split_on': _gem_names(split_on), 'meaning': meaning::BOOLEAN
};
