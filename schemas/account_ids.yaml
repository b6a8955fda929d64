about: The numbers of the Twitter accounts in ingested files. A notice that an account is gone names it only by its number.
storage: store
key: [source, account_id, author]
columns:
  source: {type: string, required: true, about: The service that gave the number.}
  account_id: {type: string, required: true, about: The account's number.}
  author: {type: string, required: true, about: "A name that the account has had, spelt as `author` is in `posts`."}
