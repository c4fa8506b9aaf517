import * as z from 'zod';

export function jsonSchemaOf(schema: z.ZodType): z.core.JSONSchema.JSONSchema {
  const json = z.toJSONSchema(schema, {
    io: 'input',
    override({ jsonSchema }) {
      // OpenCode 2 drops forbidden keys in silence, and some providers reject these keywords.
      // The engine checks them all, and can say what is wrong.
      delete jsonSchema.additionalProperties;
      delete jsonSchema.propertyNames;
      delete jsonSchema.pattern;
      delete jsonSchema.maxLength;
      delete jsonSchema.maxItems;
    },
  });
  delete json.$schema;
  return json;
}
