-- Fill the gaps in a plant list from a gardener's notes. No note says which row it is about.
CREATE OR REPLACE TEMP TABLE plants AS FROM 'plants.json';
CREATE OR REPLACE TEMP TABLE notes AS FROM 'notes.csv';

-- The evidence for each value.
SELECT subject, column_name, value, round(score, 2) AS score, document.note_id, nearest_seed
FROM thor_extract('plants', 'notes', columns := ['origin', 'flower_color', 'pests', 'height_cm'])
WHERE column_name <> 'plant';

-- The table with its NULL cells filled. "Not troubled by slugs" fills nothing, nor do 6 inches, which are no whole cm.
FROM thor_enrich('plants', 'notes', columns := ['origin', 'flower_color', 'pests', 'height_cm']);
