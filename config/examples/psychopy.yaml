# A template for one file a participant with one row a trial, joined with a survey.
studies:
  faces:
    ratings:
      - path: data/p*_faces.csv
        columns: {person: participant, item: face_images}
        # person_from: filename  # if the participant column was left blank
      - path: data/qualtrics.csv
        columns: {person: Q1}  # where participants typed the same id
    tasks:
      valence: {scale: [1, 7], column: valence_slider.response, missing: [None]}
      arousal: {range: [0, 100], column: arousal_slider.response, missing: [None]}
      empathy: {scale: [1, 5], items: ["Q5_*"]}
